#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill passes only on evidence: what never happened, or was never measured, is no pass.
. tests/lib.sh

unproven=tests/data/unproven
pair='nodes:
  a: {nids: [10.0.0.1@o2ib, 10.1.0.1@o2ib1]}
  b: {nids: [10.0.0.2@o2ib, 10.1.0.2@o2ib1]}'
puts='traffic: [{from: a, to: b, size: 256, rate: 50/s}]'
pings='traffic: [{from: a, to: b, op: ping, rate: 5/s}]'
port_err='steps: [{at: 1s, inject: port-err, target: 10.0.0.1@o2ib, for: 1s}]'

# verdict STATUS PATTERN LINE...: of a 3 s drill with the pair of nodes and those lines.
verdict() {
	printf '%s\n' 'duration: 3s' "$pair" "${@:3}" >"$tmp/drill.yaml"
	expect "$1" "$lndtrace" run "$tmp/drill.yaml"
	cat "$tmp/out" "$tmp/err" >"$tmp/said"
	has "$tmp/said" "$2"
}

a_fault_must_happen() {
	local on_a='inject: disconnect, target: a'

	expect 1 "$lndtrace" run $unproven/fault-never-fires.yaml
	has "$tmp/out" "MISSED every step's fault happens .*fault-never-fires.yaml:7"
	has "$tmp/out" 'port-err never started: its occasion, PUT_ACK, did not come'
	sed 's/PUT_ACK/PUT_ACK, optional: true/' $unproven/fault-never-fires.yaml >"$tmp/optional.yaml"
	expect 0 "$lndtrace" run "$tmp/optional.yaml"

	verdict 1 'reject started, but hit no operation' "$puts" \
		'steps: [{at: 1s, inject: reject, target: b, for: 1s}]'
	verdict 1 'lid-change never started' "$puts" \
		'steps: [{at: 1s, inject: lid-change, target: b, probability: 0.000001}]'
	verdict 1 'disconnect started, but hit no connection' "steps: [{$on_a, at: 1s}]" \
		'traffic: [{from: a, to: b, rate: 50/s, start: 2s}]'
	verdict 1 'lid-change started, but hit no' '  c: {nids: 10.0.0.3@o2ib, start: 2s}' "$puts" \
		'steps: [{at: 1s, inject: lid-change, target: c}]'
	# Nor does one fail because another that looks like it was given its start.
	verdict 0 PASSED "$puts" "steps: [{$on_a, upon: PUT_ACK, optional: true}, {$on_a, upon: LNET_PUT}]"
	# No step passes on the fault of one that looks like it.
	verdict 1 'occasion, PUT_ACK,' "$puts" "steps: [{$on_a, upon: PUT_ACK}, {$on_a, at: 1s}]"
	verdict 1 'occasion, PUT_ACK,' "$puts" \
		"steps: [{$on_a, upon: LNET_PUT, repeat: 2}, {$on_a, upon: PUT_ACK}]"
}

a_lasting_fault_must_meet_something() {
	local fault idle='  c: {nids: 10.0.0.3@o2ib}' calm='expect: [{never: protocol-error}]'
	local early='traffic: [{from: a, to: b, count: 5}]' late='traffic: [{from: a, to: b, count: 5, start: 2s}]'

	for fault in hold-connect small-device slow-start withhold-credits hold-completions; do
		verdict 1 "$fault started, but hit no" "$early" "$calm" "steps: [{at: 1s, inject: $fault, target: a, for: 1s}]"
	done
	# Those that dial, or are dialled, at the start.
	for fault in 'hold-connect, target: a' 'small-device, target: b' 'slow-start, target: b'; do
		verdict 0 PASSED "$puts" "$calm" "steps: [{inject: $fault, for: 1s}]"
	done
	# A node that restarts or leaves reports no end of its faults.
	verdict 0 PASSED "$puts" "$calm" 'steps: [{at: 1s, inject: hold-completions, target: b, for: 1s},' \
		'  {at: 1500ms, inject: restart, target: b, for: 100ms}]'
	for fault in blackhole 'blackhole, via: process' 'loss, value: 50%'; do
		verdict 1 'met no traffic' "$idle" "$puts" "$calm" "steps: [{at: 1s, inject: $fault, target: c, for: 1s}]"
		verdict 1 'met no traffic' "$late" "$calm" "steps: [{at: 1s, inject: $fault, target: b, for: 500ms}]"
	done
	verdict 0 PASSED '  c: {nids: 10.2.0.3@o2ib2, routes: "o2ib3 10.2.0.9@o2ib2"}' \
		'  d: {nids: 10.3.0.4@o2ib3, routes: "o2ib2 10.3.0.9@o2ib3"}' \
		'  r: {nids: [10.2.0.9@o2ib2, 10.3.0.9@o2ib3], forwarding: enabled}' \
		'traffic: [{from: c, to: d, rate: 50/s}]' 'steps: [{at: 1s, inject: blackhole, target: r, for: 50ms}]' \
		'expect: [{never: route-down, host: c, net: o2ib3}]'
	for fault in port-err link-down; do
		verdict 1 'while its node was not running' "${idle%\}}, start: 2s}" "$puts" "$calm" \
			"steps: [{at: 1s, inject: $fault, target: c, for: 500ms}]"
	done
}

a_flow_must_deliver() {
	local deaf='  deaf: {nids: 10.0.0.3@o2ib, listen: false}'
	local flows='traffic: [{from: a, to: b, rate: 9/s}, {name: x, from: a, to: deaf, count: 4}]'

	expect 1 "$lndtrace" run $unproven/nothing-delivered.yaml --json
	holds "$tmp/out" '.[-1].checks | map([.kind, .verdict, .line]) == [["no-delivery", "missed", 5]]'
	verdict 1 'a to deaf delivered 0 of 4' "$deaf" "$flows" 'expect: [{delivered: ">0", failed: ">0"}]'
	verdict 1 'a to deaf delivered 0 of 4' "$deaf" "$flows" 'expect: [{traffic: x, delivered: 0, until: 1us}]'
	verdict 0 PASSED "$deaf" "$flows" 'expect: [{traffic: x, delivered: 0}]'
	verdict 0 PASSED "$deaf" "$flows" 'expect: [{traffic: x, failed: 4}]'
	verdict 1 'c-2 to b delivered 0 of' '  c: {nids: 10.0.1.1@o2ib, count: 3}' \
		'traffic: [{from: c, to: b, count: 1, timeout: 1s}]' \
		'steps: [{inject: blackhole, target: 10.0.1.2@o2ib, for: 3s}]'
}

counts_take_operations() {
	expect 2 "$lndtrace" run $unproven/kernel-no-traffic.yaml --on verbs
	has "$tmp/err" 'kernel-no-traffic.yaml:9: nothing measures these counts'
	verdict 2 "'since' is 40 s, but the drill's duration is 3 s" "$puts" 'expect: [{failed: 0, since: 40s}]'
	verdict 2 'does not send in that time' 'traffic: [{from: a, to: b, rate: 9/s, stop: 1s}]' \
		'expect: [{failed: 0, since: 2s}]'
	verdict 2 "nothing measures 'corrupt'" "$pings" 'expect: [{failed: 0, corrupt: 0}]'
	verdict 1 'no operation was begun' 'traffic: [{from: a, to: b, count: 5}]' 'expect: [{failed: 0, since: 2s}]'
	verdict 0 PASSED 'traffic: [{from: a, to: b, count: 5}]' 'expect: [{sent: 0, since: 2s}]'
	verdict 1 'corrupt not measured' 'expect: [{corrupt: 0, since: 2s}]' \
		'traffic: [{from: a, to: b, count: 5}, {from: a, to: b, op: ping, rate: 5/s}]'
}

an_absent_event_must_be_possible() {
	verdict 2 'nothing to judge' "$puts" 'expect: [{never: conn-down, since: 40s}]'
	verdict 2 'no event can come from a-2' "$puts" 'expect: [{never: conn-down, host: a-2}]'
	verdict 2 "did you mean 'port-err'" "$puts" "$port_err" 'expect: [{never: fault-end, fault: port-er}]'
	verdict 2 'far is external' '  far: {kind: external, nids: 10.0.0.3@o2ib}' \
		'expect: [{never: ni-down, nid: 10.0.0.3@o2ib}]'
	verdict 3 'take --stats' "$puts" 'expect: [{never: ni-stats}]'
	# What came before any fault did not come within a time of one.
	verdict 1 'outside the time given' "$puts" 'steps: [{at: 1s, inject: lid-change, target: a}]' \
		'expect: [{event: conn-up, within: 100ms}]'
}

an_absent_event_must_have_a_place() {
	local place

	verdict 1 'no node has such a port; the nearest has .device: sim-10' "$puts" \
		'expect: [{never: port-err, device: mlx5_7}]'
	for place in 'port: 2' 'netdev: ib0' 'host: a, device: sim-10.0.0.2' 'nid: a/2, device: sim-10.0.0.1'; do
		verdict 1 'no node has such a port' "$puts" "expect: [{event: port-err, $place, times: 0..3}]"
	done
	verdict 0 PASSED '  c: {nids: 10.0.0.3@o2ib, start: 1s, stop: 2s}' "$puts" \
		'expect: [{never: port-err, nid: c/1, device: sim-10.0.0.3, port: 1}]'
	verdict 0 PASSED "$puts" 'steps: [{at: 1s, inject: addr-move, target: a/1, for: 1s}]' \
		'expect: [{never: port-err, device: sim-10.0.0.1-standby}]'
	verdict 3 'no node has such a route' "$puts" 'expect: [{never: route-down}]'
	verdict 3 'no node has such a route; the nearest has .net: o2ib3' \
		'  c: {nids: 10.0.0.3@o2ib, routes: "o2ib3 10.0.0.2@o2ib"}' "$puts" 'expect: [{never: route-down, net: o2ib4}]'
	verdict 2 'c does not run in that time' '  c: {nids: 10.0.0.3@o2ib, start: 2s}' \
		'expect: [{never: conn-down, host: c, until: 1s}]'
}

an_absent_event_must_have_a_teller() {
	local kinds

	verdict 3 'eviction events of liblnd, which reports none' "$puts" 'expect: [{never: eviction}]'
	verdict 3 'stall events of liblnd, which reports none' "$puts" 'expect: [{never: stall, host: a}]'
	verdict 3 "none can come with 'source: log'" "$puts" 'expect: [{never: conn-down, source: log}]'
	verdict 2 'no step injects reset' "$puts" "$port_err" 'expect: [{never: fault-start, fault: reset}]'
	verdict 2 'any number of events' "$puts" 'expect: [{event: ni-down, times: ">=0"}]'
	# No kind that liblnd has a use for is refused.
	kinds=$(grep -rohP 'LND_EV_(?!NONE|ROUTE_(UP|DOWN)|\w+_STATS)\K\w+' lnd-core/src | sort -u | tr 'A-Z_' 'a-z-')
	# shellcheck disable=SC2086 # one for each word
	verdict 0 PASSED "$puts" 'expect:' "$(printf '  - {event: %s, times: 0..999}\n' $kinds)"
}

a_rail_is_idle_only_beside_traffic() {
	local idle='expect: [{rail: 10.0.0.1@o2ib, during: idle}]'

	verdict 0 'busy .*, idle .*, busy' "$puts" "$port_err" "$idle"
	verdict 1 'no traffic to carry' "$port_err" "$idle"
	verdict 1 'busy .*, no traffic to carry' "$port_err" "$idle" \
		'traffic: [{from: a, to: b, rate: 50/s, stop: 900ms}]'
}

a_check_must_be_able_to_fail() {
	local silence='steps: [{at: 1s, inject: blackhole, target: b, for: 10s}]'
	local hasty='traffic: [{from: a, to: b, rate: 50/s, timeout: 200ms}]'

	verdict 1 'blackhole met no traffic' 'traffic: [{from: a, to: b, count: 5}]' "$silence"
	verdict 1 'blackhole met no traffic' '  c: {nids: 10.0.0.3@o2ib}' "$puts" \
		'steps: [{at: 1s, inject: blackhole, target: a, peer: 10.0.0.3@o2ib, for: 1s}]'
	verdict 1 'no payload was checked' "$hasty" "$silence" 'expect: [{corrupt: 0, since: 2s}]'
	verdict 1 "ni-down came, and has no 'peer'" "$port_err" 'expect: [{never: ni-down, peer: 10.0.0.1@o2ib}]'
	verdict 1 'port-err, where the drill has port-error' "$port_err" 'expect: [{never: ni-down, cause: port-error}]'
	verdict 1 'put, where the drill has PUT' "$hasty" "$silence" 'expect: [{never: op-failed, op: PUT}]'
	verdict 0 PASSED "$hasty" "$silence" 'expect: [{never: op-failed, op: get}]'
	verdict 2 'is not a NID of b' "$port_err" 'expect: [{never: ni-down, host: b, nid: 10.0.0.1@o2ib}]'
}

a_summary_shows_only_what_was_measured() {
	verdict 1 "neither 'traffic' nor 'expect'" "$port_err"
	verdict 0 'nothing sent, so no loss or stall was measured' "$port_err" 'expect: [{event: ni-down}]'
	expect 0 "$lndtrace" run "$tmp/drill.yaml" --json
	holds "$tmp/out" '.[-1] | .sent == 0 and ([has("max_stall_ms", "lost", "corrupt")] | any | not)'
	verdict 0 '0 failed, 0 lost; longest stall' "$pings"
}

for check in ${1:-a_fault_must_happen a_lasting_fault_must_meet_something a_flow_must_deliver \
	counts_take_operations an_absent_event_must_be_possible an_absent_event_must_have_a_place \
	an_absent_event_must_have_a_teller a_rail_is_idle_only_beside_traffic \
	a_check_must_be_able_to_fail a_summary_shows_only_what_was_measured}; do
	"$check"
done
