#!/bin/bash
# rehearse: what it refuses, that it asks first, and that it stops at a failure. Its "hosts" are processes here.
. tests/lib.sh
[[ ! -e /sys/module/lnet ]] || skip "this machine has LNet"

here=(--launch "touch $tmp/reached; env HOST={host}" --program "$lndtrace")
both=(--server oss01 --client cn001)

refuses() {
	expect 2 "$lndtrace" rehearse "${here[@]}" "${@:2}"
	has "$tmp/err" "$1"
	[[ ! -e $tmp/reached ]] || fail "it reached a host"
}

refuses 'name both hosts' --server oss01
refuses "did you mean 'port-err'" "${both[@]}" --faults silent,port-error
refuses 'restart cannot hit a kernel' "${both[@]}" --faults restart
refuses 'qp-error is a single event' "${both[@]}" --faults qp-error=5s
refuses 'name a fault' "${both[@]}" --faults ,
refuses 'whole path' "${both[@]}" --dir scratch
refuses 'at most 1MiB' "${both[@]}" --size 4MiB
refuses 'at least 2 s' "${both[@]}" --baseline 1s
refuses '--inflight, with --dir.* 64' "${both[@]}" --dir /mnt/x --inflight 65
refuses '--inflight.* 1024' "${both[@]}" --inflight 1025
refuses '--size is at most 1 GiB' "${both[@]}" --dir /mnt/x --size 2GiB
refuses '--dir has 256 bytes' "${both[@]}" --dir "$(printf '/%255s' x)"
refuses '--dir has a control' "${both[@]}" --dir $'/mnt/x\r'
for flag in --hold=11m --baseline=25h --recover-within=25h --max-stall=25h; do
	refuses "${flag%=*} is .* at most" "${both[@]}" "$flag"
done
refuses '--faults: silent needs a time from' "${both[@]}" --faults silent=11m
refuses 'over a day; lower --baseline' "${both[@]}" --baseline 5h
refuses "--rails: 'mlx5_0' is not a NID" "${both[@]}" --rails client,mlx5_0
refuses '--rails: name a rail' "${both[@]}" --rails ,
refuses "--server: .* one host" --client cn001 --server 'oss[1-2]'
refuses '--server and --client are both' --client cn001 --server cn001
refuses '--print runs nothing' "${both[@]}" --print --report "$tmp/page"
echo mine >"$tmp/notes"
refuses "is not a page of lndtrace's" "${both[@]}" --report "$tmp/notes"
refuses 'cannot write' "${both[@]}" --report "$tmp/absent/page"

# An earlier report must not pass for that of a rehearsal that could not run.
expect 0 "$lndtrace" run lid-change --report "$tmp/page" --junit "$tmp/junit"
expect 3 "$lndtrace" rehearse "${here[@]}" "${both[@]}" --yes --report "$tmp/page" --junit "$tmp/junit"
has "$tmp/err" 'cn001 has not loaded LNet'
has "$tmp/page" 'NOT RUN.*cn001 has not loaded LNet'
has "$tmp/junit" 'tests="1" failures="0" errors="1"'
expect 3 "$lndtrace" rehearse --launch 'echo no route to {host} >&2; false' "${both[@]}" --json
has "$tmp/err" 'no route to'
holds "$tmp/out" '.[0] | .passed == false and (.not_run | test("no route"))'

# From here on, the hosts are scripts that answer as dual-rail nodes with adapters do.
scripted=("$lndtrace" rehearse --server n2 --client n1 --launch tests/support/scripted-agent
	--baseline 2s --recover-within 1s)
export AFTER_FAULT="touch $tmp/hit"

expect 0 "${scripted[@]}" --dry-run
has "$tmp/out" '^3\. hold-completions for 30 s on mlx5_0/1 of n2 would hit:'
has "$tmp/out" '^16\. device-fatal'
has "$tmp/out" 'module +ko2iblnd'
expect 0 "${scripted[@]}" --dry-run --json --faults qp-error,silent=30s
holds "$tmp/out" 'length == 8 and (.[0] | has("duration_ns") | not) and .[6] == {fault: "hold-completions",
	host: "n2", nid: "192.0.2.2@o2ib", device: "mlx5_0", port: 1, duration_ns: 30e9,
	modules: ["ko2iblnd"], processes: [{pid: 7, name: "a\u009b"}]}'
lacks "$tmp/out" $'\xc2\x9b'
expect 0 "${scripted[@]}" --print --dir /mnt/x --inflight 64 --size 1GiB --hold 10m --recover-within 24h --max-stall 24h
expect 2 "${scripted[@]}" --dry-run --baseline 2h
has "$tmp/err" 'over a day; lower --baseline'
lacks "$tmp/out" 'would hit'
expect 2 "${scripted[@]}" --faults blackhole --yes
has "$tmp/err" 'n1 refuses blackhole on 192.0.2.1@o2ib: an adapter bypasses tc'
expect 2 "${scripted[@]}" </dev/null
has "$tmp/err" 'no terminal to ask on'
expect 2 script -qec "${scripted[*]}" /dev/null <<<n
has "$tmp/out" 'Go ahead\?.*nothing was injected'
expect 0 "${scripted[@]}" --print
cp "$tmp/out" "$tmp/printed.yaml"
expect 0 "$lndtrace" run --list "$tmp/printed.yaml"
has "$tmp/out" '^Rehearsal of n2'
[[ ! -e $tmp/hit ]] || fail "a fault was injected"

expect 0 script -qec "${scripted[*]} --faults qp-error --rails 192.0.2.2@o2ib" /dev/null <<<y
has "$tmp/out" 'passed.* 1\. qp-error on server 192.0.2.2@o2ib'
[[ -e $tmp/hit ]] || fail "no fault was injected"

AFTER_FAULT='up=false stuck=true' expect 1 "${scripted[@]}" --faults qp-error --yes --report "$tmp/page"
has "$tmp/out" 'FAILED +1\. qp-error on client'
has "$tmp/out" 'LU-20093.*lnetctl net set --nid 192.0.2.1@o2ib --health 1000'
has "$tmp/out" 'not run +4\. qp-error on server'
lacks "$tmp/out" MISSED
has "$tmp/page" 'inject: qp-error, target: server/2'

# One operation that still waits is no recovery, although others go through.
AFTER_FAULT=is_stuck=yes expect 1 "${scripted[@]}" --faults qp-error --rails server --yes
has "$tmp/out" 'not recovered after 1 s: I/O of client from the time of the fault still waits'

# An interrupted rehearsal keeps what it had measured, and judges nothing that it had not finished.
# shellcheck disable=SC2016 # the agent expands it
AFTER_FAULT='is_stuck=${was_hit:-} was_hit=yes' background "${scripted[@]}" --faults qp-error --recover-within 1m --yes --json --report "$tmp/page" --junit "$tmp/junit" >"$tmp/run"
has_begun_second() {
	(($(grep -c fault-start "$tmp/run") > 1))
}
eventually 60 has_begun_second
kill -TERM $!
expect 3 wait $!
holds "$tmp/run" '.[-1] | .passed == false and .not_run == "interrupted" and (.hosts | length) == 2
	and (.steps | map(.verdict)) == ["not-known", "not-known", "not-run", "not-run"]
	and (.steps[0] | .recovered and .max_stall_ms == 100 and .failed == 0)
	and (.steps[1] | has("recovered") or has("max_stall_ms") or has("failed") | not)'
has "$tmp/page" 'STOPPED.*interrupted'
has "$tmp/page" 'id="band-2"'
has "$tmp/junit" 'tests="5" failures="0" errors="1" skipped="4"'
