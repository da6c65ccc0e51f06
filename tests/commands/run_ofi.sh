#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Every shipped drill over libfabric on loopback, and a drill against an external node.
. tests/lib.sh
. tests/serve.sh

# They spend their time waiting, so run them side by side. The longest start first.
mkdir "$tmp/results"
# shellcheck disable=SC2016
printf '%s\n' inject/drills/*.yaml | sort -s -t/ -k3.1,3.2r |
	xargs -P 8 -I{} sh -c '"$0" run --on ofi --no-strict-timing --json "$1" >"$2/${1##*/}" 2>/dev/null || true' \
		"$lndtrace" {} "$tmp/results"
tail -qn 1 "$tmp"/results/* >"$tmp/summaries"
jq -c 'select(.passed | not) | {drill, not_run, checks: [.checks[]? | select(.verdict == "missed")]}' \
	"$tmp/summaries" >"$tmp/others"
holds "$tmp/others" 'map(.drill) == ["loss", "reconnect-10000"] and all(.not_run)'
drills=(inject/drills/*.yaml)
holds "$tmp/summaries" "length == ${#drills[@]}"

# Events have the drill's own addresses.
holds "$tmp/results/port-err-failover.yaml" 'any(.event == "ni-down" and .nid == "192.0.2.1@o2ib")'
cat "$tmp"/results/* >"$tmp/all"
lacks "$tmp/all" '127\.[0-9]+\.[0-9]+\.[0-9]'

# A missed time limit fails. Where that is waived, every output still shows it.
expect 1 "$lndtrace" run tests/data/unproven/late.yaml --on ofi --junit "$tmp/failed.xml"
has "$tmp/out" '^  MISSED .*max_stall: 100ms'
has "$tmp/failed.xml" '<failure type="counts" message=".*max_stall: 100ms'
sed 's/max_stall: 10ms/max_stall: 1ns/' inject/drills/lid-change.yaml >"$tmp/hasty.yaml"
waived=("$lndtrace" run --on ofi --no-strict-timing "$tmp/hasty.yaml")
expect 0 "${waived[@]}" --junit "$tmp/waived.xml"
has "$tmp/out" '^  late .*max_stall: 1ns'
has "$tmp/waived.xml" '^(    <system-out>)?late: .*max_stall: 1ns'
expect 0 "${waived[@]}" lu-3322
has "$tmp/out" '^PASSED +lid-change .*late on 1 of its time limits'
has "$tmp/out" '^2 drills .*; 1 passed late'
expect 0 "${waived[@]}" lu-3322 --json
holds "$tmp/out" 'any(.late == 1 and any(.checks[]; .verdict == "late")) and .[-1].drills_late == 1'
expect 2 "$lndtrace" run lid-change --on ofi --provider nonesuch

# Addresses of this test's own, so that no other has the port on them.
net=127.$((100 + $$ % 100)).$(($$ / 100 % 250))
cat >"$tmp/external.yaml" <<END
nodes:
  client: {nids: [$net.1@o2ib, $net.3@o2ib1], service: 9870}
  server: {nids: [$net.2@o2ib, $net.4@o2ib1], kind: external}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 4, rate: 50/s, count: 50}
  - {from: client, to: server, op: get, size: 5000, inflight: 4, rate: 50/s, count: 50}
  - {from: client, to: server, op: ping, count: 1}
steps:
  - {at: 200ms, inject: qp-error, target: client, upon: PUT_ACK}
duration: 2s
expect:
  - {delivered: ">2", failed: 0, resent: ">0"}
END
expect 3 "$lndtrace" run "$tmp/external.yaml" --on ofi
has "$tmp/err" 'server: '
serve_start "$net.2@o2ib" "$net.4@o2ib1" --on ofi --service 9870
expect 0 "$lndtrace" run "$tmp/external.yaml" --on ofi

# What the server sends back passes no counter here.
echo "  - {rail: $net.1@o2ib, after: idle}" >>"$tmp/external.yaml"
expect 3 "$lndtrace" run "$tmp/external.yaml" --on ofi
has "$tmp/err" 'is busy is not known'
serve_stop 0
