#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Drills whose nodes are on hosts. Every "host" is this machine, through a launcher of our own.
. tests/lib.sh

mkdir "$tmp/files"
cat >"$tmp/launch" <<END
#!/bin/sh
host=\$1
shift
printf 'Welcome to %s\\n\\033]0;{root}\\007' "\$host"
case \$host in
away) echo "ssh: connect to host away port 22: No route to host" >&2 && exit 255 ;;
bare) exec "$tmp/no-such-program" ;;
old) echo "lndtrace agent: the one job is 'collect'" >&2 && exit 2 ;;
shut) seq 2000 >&2 && printf '%s\\r\\n' 'Permission denied' 'Connection closed' >&2 && exit 255 ;;
new) echo && echo '{"agent":99,"lndtrace":"9.0.0"}' && exec cat >/dev/null ;;
esac
echo \$\$ >"$tmp/\$host.pid"
exec "\$@"
END
chmod +x "$tmp/launch"
run=("$lndtrace" run "$tmp/drill.yaml" --launch "$tmp/launch" --program "$lndtrace" --no-kernel)
box='nodes: {box: {kind: machine, host: h1}}'
files="traffic: [{from: box, op: file, dir: $tmp/files, size: 64KiB, rate: 50/s}]"
lustre='nodes: {cn: {kind: kernel, host: h1}, oss: {kind: kernel, host: h2}}'

drill() {
	printf '%s\n' "$@" >"$tmp/drill.yaml"
}

# refused PATTERN LINE...: as mistyped, before any host is reached.
refused() {
	drill 'duration: 5s' "${@:2}"
	expect 2 "${run[@]}"
	has "$tmp/err" "$1"
	[[ ! -e $tmp/h1.pid ]] || fail "a host was reached"
}

# unable PATTERN COMMAND...: it does not run, and a CI system is not told that it was skipped.
unable() {
	expect 3 "${@:2}" --junit "$tmp/junit"
	has "$tmp/err" "$1"
	has "$tmp/junit" 'errors="1" skipped="0"'
}

has_files() {
	compgen -G "$tmp/files/lndtrace-*/1" >/dev/null
}

has_no_files() {
	[[ -z $(ls "$tmp/files") ]]
}

slips_are_caught_before_any_host() {
	refused "lst has no 'rate'" "$lustre" 'traffic: [{from: cn, to: oss, rate: 5/s}]'
	refused 'lst takes one size' "$lustre" 'traffic: [{from: cn, to: oss, size: 8..64}]'
	refused 'runs one lst test, and line 3' "$lustre" 'traffic: [{from: cn, to: oss}, {from: oss, to: cn}]'
	refused "needs a folder's whole path" "$lustre" 'traffic: [{from: cn, op: file, dir: scratch}]'
	refused "lst has no 'server'" "$lustre" 'traffic: [{from: cn, to: oss, server: oss}]'
	refused "'server' names one kernel node" 'nodes: {cn: {kind: kernel}, oss: {kind: kernel, host: "h[1-2]"}}' \
		'traffic: [{from: cn, op: file, dir: /mnt, server: oss}]'
	refused "unknown node 'os'; did you mean 'oss'" "$lustre" 'steps: [{inject: lid-change, target: os/1}]'
	refused "'oss/0' is no rail" "$lustre" 'steps: [{inject: lid-change, target: oss/0}]'
	refused 'must end before the drill' "$lustre" 'steps: [{inject: flap, target: oss/1, for: 5s, settle: 1s}]'
	refused "'host' is missing" "$lustre" 'expect: [{route: oss, state: up}]'
	refused "'kind: kernel' has a host" 'nodes: {a: {host: h1, nids: 10.0.0.1@o2ib}}'
	refused 'the host of a' 'nodes: {a: {kind: kernel, host: "h1;reboot"}}'
	refused 'cn is 2 nodes; name one, such as cn-1' 'nodes: {cn: {kind: kernel, host: "h[1-2]"}}' \
		'steps: [{inject: lid-change, target: cn/1}]'
	drill 'duration: 1s' "$box" "$files"
	expect 2 "${run[@]}" --host bx=h2
	has "$tmp/err" "no drill here has a kernel node named 'bx'"
}

a_host_that_does_not_fit_is_an_error() {
	local case

	drill 'duration: 1s' "$box" "$files"
	for case in 'away:No route to host' 'bare:install lndtrace there' 'old:may be too old' \
		'new:9.0.0, does not fit this one' 'shut:Permission denied \| Connection closed'; do
		unable "cannot reach ${case%%:*}: .*${case#*:}" "${run[@]}" --host "box=h1,${case%%:*}"
		has_no_files || fail "load began"
	done
	drill 'duration: 2s' 'nodes: {oss: {kind: kernel, host: n2}}' 'steps: [{inject: blackhole, target: oss/1, for: 1s}]'
	unable 'on n2: an adapter bypasses tc' "$lndtrace" run "$tmp/drill.yaml" --launch tests/support/scripted-agent
	drill 'duration: 1s' 'nodes: {oss: {kind: kernel, host: n2, nids: 192.0.2.9@o2ib}}' 'expect: [{ni: all, state: up}]'
	unable 'n2 has no NI 192.0.2.9' "$lndtrace" run "$tmp/drill.yaml" --launch tests/support/scripted-agent
	drill 'duration: 1s' 'traffic: [{from: a, to: b}]' 'nodes: {a: {kind: kernel, host: n1, nids: 192.0.2.1@o2ib},' \
		'  b: {kind: kernel, host: n1.example, nids: 198.51.100.1@o2ib1}}'
	expect 3 "$lndtrace" run "$tmp/drill.yaml" --launch tests/support/scripted-agent
	has "$tmp/err" 'a and b are one host, with 192.0.2.1@o2ib'
	[[ -e /sys/module/lnet ]] && return
	drill 'duration: 1s' "$lustre" 'traffic: [{from: cn, to: oss}]'
	unable 'cn is the LNet of h1, which is not loaded' "${run[@]}"
	sed -i 's/, host: h[12]//g' "$tmp/drill.yaml"
	expect 3 "${run[@]}" --on verbs --junit "$tmp/junit"
	has "$tmp/junit" '<skipped message=".*the LNet of this host, which is not loaded'
}

files_are_checked_and_removed() {
	drill 'duration: 1s' "$box" "$files" 'expect: [{delivered: ">2", failed: 0, corrupt: 0}]'
	expect 0 "${run[@]}" --host 'box=h[1-3]' --json
	holds "$tmp/out" '.[-1] | .passed and .max_stall_ms > 0 and (has("resent") or has("duplicated") | not)'
	has_no_files || fail "files are left"
	sed -i 's|/files|/absent|' "$tmp/drill.yaml"
	unable "on h1: cannot use $tmp/absent: No such file" "${run[@]}"

	drill 'duration: 2s' "$box" "${files/, rate: 50\/s/}"
	background "${run[@]}" >"$tmp/run"
	eventually 30 has_files
	printf '%4096s' '' >"$tmp/block"
	for file in "$tmp"/files/*/1; do
		while dd if="$tmp/block" of="$file" conv=notrunc,nocreat 2>/dev/null; do :; done
	done
	wait $! && fail "bad data passed"
	has "$tmp/run" 'on box, .*/1 reads back wrong, from byte [0-9]'
}

load_stops_with_whatever_dies() {
	drill 'duration: 5m' "$box" "$files" 'expect: [{never: fault-start}]'
	background "${run[@]}" >"$tmp/run"
	eventually 30 has_files
	kill -9 $!
	eventually 30 has_no_files

	background "${run[@]}" >"$tmp/run"
	eventually 30 has_files
	eventually 30 test -s "$tmp"/files/*/1
	kill -9 "$(<"$tmp/h1.pid")"
	wait $! && fail "it passed without its host"
	has "$tmp/run" 'seen: h1 was lost'
	has "$tmp/run" 'MISSED \{never: fault-start'
	eventually 30 has_no_files
}

# meddle STATUS COMMAND: while a file load runs, whose process is $worker.
# shellcheck disable=SC2034 # the command uses it
meddle() {
	local runner worker

	background "${run[@]}" >"$tmp/run"
	runner=$!
	eventually 30 has_files
	worker=$(pgrep -P "$(<"$tmp/h1.pid")")
	eventually 30 test -s "$tmp"/files/*/1
	eval "$2"
	expect "$1" wait "$runner"
}

# shellcheck disable=SC2016 # meddle expands them
a_folder_is_removed_or_named() {
	drill 'duration: 5m' "$box" "$files"
	meddle 1 'kill -9 $worker'
	has "$tmp/run" 'the process that made it has died, at'
	has_no_files || fail "a killed load left its files"
	meddle 1 'kill -9 $(pgrep -P $worker) $worker'
	has "$tmp/run" "remove the folder that it left, $(echo "$tmp"/files/lndtrace-*)"
	rm -r "$tmp"/files/*

	drill 'duration: 1500ms' "$box" "$files"
	meddle 0 'mv "$tmp/files" "$tmp/moved"'
	mv "$tmp/moved" "$tmp/files"
	has_no_files || fail "files are left in a folder that was renamed"
	meddle 1 'touch "$(echo "$tmp"/files/*)/theirs"'
	has "$tmp/run" "cannot remove its folder $(echo "$tmp"/files/lndtrace-*): Directory not empty"
	rm "$tmp"/files/*/theirs
	rmdir "$tmp"/files/*
}

# scripted STATUS AFTER_FAULT PATTERN EXPECTATION...: on nodes that tests/support/scripted-agent plays.
scripted() {
	drill 'duration: 400ms' 'traffic: [{from: cn, to: oss}]' \
		'nodes: {cn: {kind: kernel, host: n1}, oss: {kind: kernel, host: n2}, rtr: {kind: kernel, host: n3}}' \
		'steps: [{at: 100ms, inject: qp-error, target: oss/1, peer: cn/1, settle: 700ms}]' \
		"expect: [$(IFS=, && echo "${*:4}")]"
	AFTER_FAULT=$2 expect "$1" "$lndtrace" run "$tmp/drill.yaml" --launch tests/support/scripted-agent \
		--no-strict-timing
	cat "$tmp/out" "$tmp/err" >"$tmp/said"
	has "$tmp/said" "$3"
}

# shellcheck disable=SC2016 # the agent expands them
kernel_nodes_are_judged_by_what_their_agents_say() {
	local stall='event stall "$first,\"peer\":\"192.0.2.1@o2ib\""'

	scripted 0 "$stall; ${stall/stall/stall-end}" 'PASSED .* in LNet' '{resent: 3, failed: 0}' \
		'{order: [{event: stall, host: oss, nid: 192.0.2.2@o2ib, peer: cn/1}, {event: stall-end}]}' \
		'{ni: all, state: up, health: 1000}' '{route: rtr, host: oss, state: up}'
	# Its clock is two minutes ahead.
	has "$tmp/out" '^ *\+?[0-9]\.[0-9]+ .*messages are stuck'
	scripted 1 "$stall" 'messages of oss to 192.0.2.1@o2ib are stalled'
	scripted 1 health=900 '192.0.2.2@o2ib on oss has health 900'
	scripted 1 up=null 'whether 192.0.2.2@o2ib on oss is up is not known'
	scripted 1 'sick="{$first,\"health\":0}"' 'oss gives its peer 192.0.2.2@o2ib health 0'
	scripted 1 route=false 'the route of oss to o2ib7 through 192.0.2.3@o2ib is down'
	scripted 1 going= 'the traffic of line 2 from cn does not flow'
	scripted 1 'going= skew=60' 'n2 was lost: its clock stepped ahead by (59|60|1 min)'
	scripted 1 skew=-5 'n2 was lost: its clock stepped back by [45]'
	scripted 1 hits=0 'qp-error started, but hit no connection'
	scripted 1 'say "\"load\":0,\"began\":$now,\"delivered\":1"; say "\"load\":0,\"stage\":\"done\",\"error\":\"gone\""' \
		'failed not measured' '{failed: 0}'
	has "$tmp/out" 'delivered, failures not known, 0 corrupt.* stall at least'
	EACH_TICK='((resends < 8 || ++ticks < 2)) || exit' scripted 1 health=900 'not known .no counter' \
		'{rail: oss/1, after: idle}'
	EACH_TICK='[[ $1 != n1 ]] || ((++ticks < 4)) || exit' scripted 1 health=900 'failures not known'
	scripted 1 resends=null 'resent not measured' '{resent: 0}'
	scripted 1 'say "\"tick\":$now,\"bad_bulks\":1"' 'lst on oss found bad data'
	scripted 1 'gaps=,\"log_gap\":true' 'corrupt not measured' '{corrupt: 0}' '{never: eviction}' \
		'{never: eviction, host: cn}' '{never: stall}'
	has "$tmp/out" "not known: the kernel's log overran on oss"
	(($(grep -c MISSED "$tmp/out") == 2)) || fail "a gap in one log counts for more: $(<"$tmp/out")"
	scripted 1 'gaps=,\"lost\":3' "3 of the kernel's events were lost on oss" '{never: stall}' \
		'{never: stall, host: cn}' '{never: eviction}' '{corrupt: 0}'
	(($(grep -c MISSED "$tmp/out") == 1)) || fail "one tracer's loss counts for more: $(<"$tmp/out")"
	scripted 3 : 'routes cannot be traced on n1' '{never: route-down}'
	scripted 3 : 'no node has such a port; the nearest has .device: mlx5_0' '{never: port-err, device: mlx5_7}'
	scripted 0 : PASSED '{never: port-err, nid: oss/1, device: mlx5_0}' '{never: port-err, host: cn, netdev: ib0}'
	scripted 3 : 'there is no oss/3: oss has 2 rails' '{ni: oss/3, state: up}'

	drill 'duration: 600ms' 'nodes: {cn: {kind: kernel, host: "n[1-2]"}, oss: {kind: kernel, host: n3}}' \
		'traffic: [{from: cn, to: oss}]' 'steps: [{at: 100ms, inject: drop, target: cn, for: 100ms}]'
	AFTER_FAULT='[[ $1 != n1 ]] || hits=null' expect 1 "$lndtrace" run "$tmp/drill.yaml" \
		--launch tests/support/scripted-agent
	has "$tmp/out" 'what drop hit is not known'

	# A host is lost before any operation has ended.
	sed -i 's/target: cn/target: oss/; s/from: cn,/from: cn, start: 500ms,/' "$tmp/drill.yaml"
	EACH_TICK='[[ $1 != n3 || $resends == 5 ]] || exit' AFTER_FAULT=: expect 1 "$lndtrace" run "$tmp/drill.yaml" \
		--launch tests/support/scripted-agent --json
	holds "$tmp/out" '.[-1] | .sent == 0 and (has("failed") | not)'

	# An instant on many rails is one fault.
	drill 'duration: 1s' 'nodes: {cn: {kind: kernel, host: "n[1-2]"}, oss: {kind: kernel, host: n3}}' \
		'traffic: [{from: cn, to: oss}]' 'steps: [{at: 600ms, inject: lid-change, target: cn}]' \
		'expect: [{rail: cn-1/1, before: busy}]'
	AFTER_FAULT=: expect 0 "$lndtrace" run "$tmp/drill.yaml" --launch tests/support/scripted-agent
}

# On the simulator. The NI is down long after the last step's time.
a_step_waits_for_recovery() {
	local start=('duration: 3s' 'traffic: [{from: a, to: b, rate: 50/s}]'
		'nodes: {a: {nids: [10.0.0.1@o2ib, 10.1.0.1@o2ib1]}, b: {nids: [10.0.0.2@o2ib, 10.1.0.2@o2ib1]}}')
	local second='{at: 2s, inject: lid-change, target: b/2}'

	drill "${start[@]}" "steps: [{at: 1s, inject: port-err, target: a/1, for: 1s, settle: 9s}," \
		"  {at: 1500ms, inject: port-err, target: a/1, for: 5s}, $second]" \
		'expect: [{event: lid-change, nid: b/2, since: 2s, by: 2100ms}, {ni: all, state: up, at: 2500ms}]'
	expect 0 "$lndtrace" run "$tmp/drill.yaml" --json
	holds "$tmp/out" '.[-1].delivered > 350 and
		(map(select(.event == "ni-up" or .event == "lid-change").event) == ["ni-up", "lid-change"])'

	sed -i 's/settle: 9s/settle: 2s/' "$tmp/drill.yaml"
	expect 1 "$lndtrace" run "$tmp/drill.yaml"
	has "$tmp/out" 'seen: 2 s after port-err, 10.0.0.1@o2ib on a is down'
	has "$tmp/out" 'seen: not known: the drill was cut short'
	lacks "$tmp/out" 'injecting lid-change'
}

for check in ${1:-slips_are_caught_before_any_host a_host_that_does_not_fit_is_an_error \
	files_are_checked_and_removed load_stops_with_whatever_dies a_folder_is_removed_or_named \
	a_step_waits_for_recovery kernel_nodes_are_judged_by_what_their_agents_say}; do
	"$check"
done
