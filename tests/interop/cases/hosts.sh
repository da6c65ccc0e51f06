#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill between two hosts' LNets, through ssh, with lst as its load.
. tests/interop/lib.sh
in_lab_with_lustre --guests 2

lnet_start 'o2ib(rail0) o2ib1(rail1)'
lustre_load lnet_selftest
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0

# drill STATUS TRAFFIC LINE...: the client is this guest.
drill() {
	printf '%s\n' 'nodes: {client: {kind: kernel}, server: {kind: kernel, host: guest2}}' \
		"traffic: [{from: client, to: server, size: 64KiB, inflight: 4, $2}]" "${@:3}" >"$tmp/drill.yaml"
	expect "$1" "$lndtrace" run "$tmp/drill.yaml" --yes --no-strict-timing "${flags[@]}"
	cat "$tmp/out" "$tmp/err"
}

has_session() {
	ssh guest2 env LST_SESSION=1 lst show_session 2>&1 | grep -qi 'lndtrace'
}

has_no_session() {
	! has_session
}

# After a port error, 2.17.0 uses the NI again but leaves its status down (LU-20093).
flags=() status=0 settle=30s
[[ $(lustre_version) != 2.17.0 ]] || status=1 settle=4s
drill $status 'op: put' 'duration: 8s' \
	"steps: [{at: 2s, inject: port-err, target: client/1, for: 3s, settle: $settle}]" \
	'expect:' \
	'  - {event: port-err, nid: client/1, host: client, injected: true}' \
	'  - {ni: client/1, state: down, at: 4s}' \
	'  - {ni: server/1, state: up, health: 1000, at: 4s}' \
	'  - {rail: server/1, before: busy}' \
	'  - {never: eviction}' \
	'  - {delivered: ">0", failed: 0, corrupt: 0, resent: 0}'
[[ $(grep -c '^  ok' "$tmp/out") == 6 ]] || fail "an expectation was missed"
((!status)) || has "$tmp/out" 'after port-err, 192.0.2.1@o2ib on client is down.*LU-20093'
has_no_session || fail "the session is left"

# Bad data is told from other errors, at whichever end checks it.
flags=(--no-kernel)
ssh guest2 'echo 3 >/sys/module/lnet_selftest/parameters/brw_inject_errors'
drill 1 'op: get' 'duration: 6s'
has "$tmp/out" 'lst on client found bad data'

# Someone else's session is left alone, whether it has the sender or the target.
lst_begin 192.0.2.1@o2ib 192.0.2.1@o2ib
drill 3 'op: put' 'duration: 1s'
has "$tmp/err" "192.0.2.1@o2ib is in someone else's lst session"
sed -i 's/from: client, to: server/from: server, to: client/' "$tmp/drill.yaml"
expect 3 "$lndtrace" run "$tmp/drill.yaml" --no-kernel
has "$tmp/err" "someone else's lst session is open here"
lst_add mine 5 1 ping
lst_run mine
lst end_session

# One that a drill has left is told from that.
sed -i 's/from: server, to: client/from: client, to: server/' "$tmp/drill.yaml"
lst new_session lndtrace
lst add_group left 192.0.2.1@o2ib
expect 3 "$lndtrace" run "$tmp/drill.yaml" --no-kernel
has "$tmp/err" "192.0.2.1@o2ib is in another drill's lst session"
lst end_session

# The load stops with the runner.
sed -i 's/duration: 1s/duration: 5m/' "$tmp/drill.yaml"
before=$(packets rail0)
background "$lndtrace" run "$tmp/drill.yaml" --no-kernel
has_flowed() {
	(($(packets rail0) > before + 2000))
}
eventually 60 has_flowed
has_session || fail "there is no session"
kill -9 $!
eventually 15 has_no_session
