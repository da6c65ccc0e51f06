#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill across two hosts through OpenSSH, with no Lustre: one timeline, clocks, the guards, and a cut.
. tests/lab/lib.sh
in_lab --guests 2

[[ $LAB_GUEST == 1 ]] || date -s '+1 hour' >/dev/null
modprobe 8021q
ip -batch - <<-END
	link add link rail0 name rail0.7 up type vlan id 7
	address add fe80::$LAB_GUEST/64 dev rail0.7
	address add 2001:db8::$LAB_GUEST/64 dev rail0
END
ssh_start

# Once the first drill's load runs, both clocks are set: ours back, and the far one ahead.
step_clock() {
	until [[ -n $(find "$LAB_SHARED" -path '*/files/*/1' -size +0) ]]; do sleep 0.1; done
	date -s "$1" >/dev/null
}
[[ $LAB_GUEST == 1 ]] || { step_clock '+1 hour' && exit; }
background step_clock '-10 minutes'

# drill LINE...
drill() {
	printf '%s\n' 'nodes:' '  near: {kind: machine, nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}' \
		'  far: {kind: machine, nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}' \
		"traffic: [{from: far, op: file, dir: $LAB_SHARED/files, size: 16KiB, rate: 10/s}]" \
		"$@" >"$tmp/drill.yaml"
}

mkdir "$LAB_SHARED/files"
drill 'duration: 3s' 'steps:' \
	'  - {at: 200ms, inject: port-err, target: far/1, for: 300ms, settle: 20s}' \
	'  - {at: 2s, inject: link-down, target: near/2, for: 500ms}' \
	'expect:' \
	'  - order: [{event: port-err, host: far, device: rxe0, injected: true}, {event: port-active, host: far},' \
	'      {event: port-err, host: near, device: rxe1}]' \
	'  - {never: port-err, host: far, device: rxe1}' \
	'  - {delivered: ">0", failed: 0, corrupt: 0}'
expect 0 "$lndtrace" run "$tmp/drill.yaml" --host far=guest2 --json
# Whatever the clocks say, the far fault lies just before ours, and all else close by.
holds "$tmp/out" 'map(select(.event == "fault-start").host) == ["far", "near"] and
	(map(select(.event).time[:19] + "Z" | fromdate) | max - min < 60 and max > now + 500)'
[[ -z $(ls "$LAB_SHARED/files") ]] || fail "files are left"

# Neither end of the path to an agent may be cut. Nothing is injected, not even the first step.
# As under sudo, the agent is a grandchild of the login and lacks its variables.
for path in near:192.0.2.2 near:2001:db8::2 far:fe80::2%%rail0.7; do
	drill 'duration: 2s' "steps: [{at: 0, inject: link-down, target: ${path%%:*}/2, for: 500ms}," \
		"  {at: 1s, inject: link-down, target: ${path%%:*}/1, for: 500ms}]"
	expect 3 "$lndtrace" run "$tmp/drill.yaml" --host far=guest2 --no-kernel --force --program "$lndtrace" \
		--launch "ssh -o AddressFamily=any -o HostName=${path#*:} {host} timeout 60 env -i"
	has "$tmp/err" 'line 7: on .*: rail0 carries a connection that this drill is run by'
	lacks "$tmp/out" injecting
done

# An eviction may have been among the lines of the kernel's log that its agent did not get to read.
printf '%s\n' 'nodes: {near: {kind: machine}}' 'duration: 1500ms' 'expect: [{never: eviction}]' \
	"traffic: [{from: near, op: file, dir: $LAB_SHARED/files, size: 16KiB, rate: 10/s}]" >"$tmp/drill.yaml"
background "$lndtrace" run "$tmp/drill.yaml" --on verbs --no-kernel >"$tmp/run"
eventually 30 compgen -G "$LAB_SHARED/files/*" >/dev/null
agent=$(pgrep -P $!)
kill -STOP "$agent"
for _ in {1..400}; do printf '<7>%0900d\n' 0 >/dev/kmsg; done
kill -CONT "$agent"
expect 1 wait $!
has "$tmp/run" "not known: the kernel's log overran on near"

# When the runner dies, a fault is undone early, and the load stops.
drill 'duration: 5m' 'steps: [{at: 200ms, inject: link-down, target: far/1, for: 4m}]'
background "$lndtrace" run "$tmp/drill.yaml" --host far=guest2 --no-kernel >"$tmp/run"
eventually 60 grep -q 'injecting link-down' "$tmp/run"
[[ -n $(ls "$LAB_SHARED/files") ]] || fail "there is no load"
kill -9 $!
eventually 30 rmdir "$LAB_SHARED/files" 2>/dev/null
eventually 30 ssh guest2 grep -q up /sys/class/net/rail0/operstate
