#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Neither a minute of saturation on two rails nor a peer stopped for ten seconds is a fault.
# Soft-RoCE times its retransmissions on the CPU that carries them, so tests/run: alone.
. tests/lab/lib.sh
in_lab
. tests/checked_peers.sh

peer_start a verbs 1048576
peer_start b verbs 1048576
traffic_flows
before=("$(packets rail0)" "$(packets rail1)")
sleep 60
(($(packets rail0) - before[0] > 1000 && $(packets rail1) - before[1] > 1000)) ||
	fail "a rail was idle"
counts_are -eq 0 conn_down ni_down failover resend

kill -STOP "${pid_of[b]}"
sleep 10
count_is a pending -gt 0 || fail "nothing waited for the stopped peer"
kill -CONT "${pid_of[b]}"
traffic_flows
traffic_ends
each_took_effect_once
counts_are -eq 0 conn_down ni_down failover resend
tail -qn 1 "$tmp/a" "$tmp/b"
