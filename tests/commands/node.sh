#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# serve, ping and bench as a user meets them, on ofi over loopback.
. tests/lib.sh
. tests/serve.sh

# All of 127/8 is loopback, so an address of our own keeps other tests off the port.
subnet=127.$((RANDOM % 100 + 1)).$((RANDOM % 256))
nid=$subnet.1@o2ib second=$subnet.2@o2ib1 client=$subnet.3@o2ib
ofi=(--on ofi --service 9870)
patient=("${ofi[@]}" --timeout 60s)

# refused PATTERN ARGUMENT...
refused() {
	expect 2 "$lndtrace" "${@:2}"
	has "$tmp/err" "$1"
	[[ ! -s $tmp/out ]] || fail "'${*:2}' printed results"
}

refused 'name one NID' ping
refused 'not on an o2ib net' ping 192.0.2.1@tcp
refused 'did you mean peer_credits\?' ping "$nid" --set peer_credit=9
refused 'peer_credits.*8.*255' ping "$nid" --peer-credits 4
refused 'NAME=VALUE' ping "$nid" --set cksum
refused 'push stays 0' bench "$nid" --set push=1
refused 'did you mean ofi\?' ping "$nid" --on ofy
refused 'nets differ' ping "$nid" "${ofi[@]}" --nid "$second"
refused 'is the peer' ping "$nid" "${ofi[@]}" --nid "$nid"
refused 'given twice' serve "$nid" "$nid"
refused 'with --allow' serve --lst
refused '^lndtrace serve: --allow: ' serve --allow '192.0.2.[9-@o2ib'
refused 'did you mean latency\?' bench "$nid" --test latncy
refused 'at most 3976' bench "$nid" --test latency --size 4KiB
refused 'at most 1048576' bench "$nid" --size 2MiB
refused 'lower --inflight' bench "$nid" --check --inflight 257
refused 'name 2 with --nid' bench "$nid" "${ofi[@]}" --threads 2 --nid "$client"
refused 'no-such-file' ping "$nid" --lnet-config "$tmp/no-such-file"
expect 0 "$lndtrace" serve --set help
has "$tmp/out" '^peer_credits +8 +8\.\.255 '

expect 1 "$lndtrace" ping "$nid" "${patient[@]}" --json
holds "$tmp/out" 'last | (.answered | not) and .reason == "no-listener" and .error == "EHOSTUNREACH"'
expect 1 "$lndtrace" bench "$nid" "${patient[@]}"
has "$tmp/err" 'no listener'

serve_start "$nid" "$second" "${ofi[@]}"
expect 3 "$lndtrace" serve "$nid" "${ofi[@]}"
expect 0 "$lndtrace" ping "$nid" "${patient[@]}" --peer-credits 32 --count 2 --interval 1ms
has "$tmp/out" 'request sent, queue depth 32'
has "$tmp/out" 'reject .*queue depth 32 over 8'
has "$tmp/out" 'conn-up .* up at 8'
has "$tmp/out" "^  $nid +up, primary$"
has "$tmp/out" "^  $second +up$"
has "$tmp/out" '^2 of 2 answered$'

# The file gives the port and the depth, and a flag wins over it wherever it stands.
echo 'options ko2iblnd service=9870 peer_credits=64' >"$tmp/ko2iblnd.conf"
expect 0 "$lndtrace" ping "$nid" --on ofi -t 60s --json --lnet-config "$tmp/ko2iblnd.conf"
holds "$tmp/out" 'first.queue_depth == 64 and last.queue_depth == 8'
expect 0 "$lndtrace" ping "$nid" --on ofi -t 60s --json -s peer-credits=16 --lnet-config "$tmp/ko2iblnd.conf"
holds "$tmp/out" 'first.queue_depth == 16'

expect 0 "$lndtrace" bench "$nid" "${patient[@]}" --json --check --count 30 --threads 2
holds "$tmp/out" '[.[].test] == ["latency", "rate", "put", "get"] and
	all(.ops == 30 and .threads == 2 and .failed + .lost + .duplicated + .corrupt == 0)'
holds "$tmp/out" 'first.latency_ns | .min <= .p50 and .p50 <= .p99 and .p99 <= .max'
expect 0 "$lndtrace" bench "$nid" "${patient[@]}" --size 64KiB --count 5 --unregistered --check
has "$tmp/out" '^put +64 KiB +8 .* intact$'
lacks "$tmp/out" '^latency'
serve_stop 0
holds "$tmp/serve" 'last | .puts == 3 * 33 + 5 and .gets == 33 + 5 and .checked == 2 * 33 + 5'

serve_start "$nid" "${ofi[@]}" --allow "$subnet.[3-4]@o2ib"
expect 0 "$lndtrace" ping "$nid" "${patient[@]}" --nid "$client"
expect 1 "$lndtrace" ping "$nid" "${patient[@]}" --nid "$subnet.5@o2ib"
has "$tmp/out" 'did not answer .*--allow'

# Interrupted, bench still reports; with its server gone, it says so.
start_bench() {
	background "$lndtrace" bench "$nid" "${ofi[@]}" --nid "$client" --test latency --duration 10m "$@" \
		>"$tmp/bench" 2>&1
	runner=$!
	eventually 60 grep -q '^TEST' "$tmp/bench"
}
start_bench -t 60s
kill "$runner"
expect 0 wait "$runner"
has "$tmp/bench" '^latency '
start_bench -t 10s
kill -9 "$server"
expect 1 wait "$runner"
has "$tmp/bench" 'latency: 1 failed'

expect 0 "$lndtrace" serve "$nid" "${ofi[@]}" --duration 1ms
has "$tmp/out" "^listening on $nid, port 9870"
has "$tmp/out" '^served 0 PUTs'
