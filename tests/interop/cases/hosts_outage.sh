#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill reports the settings that are in force, and an outage that outlasts lst's session.
. tests/interop/lib.sh
in_lab_with_lustre --guests 2

export PATH=$LUSTRE/lustre/utils/.libs:$PATH LD_LIBRARY_PATH=$LUSTRE/lustre/utils/.libs:$LD_LIBRARY_PATH
lnet_start 'o2ib(rail0)'
on_guest 2 lnetctl net add --net o2ib1 --if rail1 --skip-mr-route-setup \
	--peer-credits 32 --credits 512 --peer-timeout 60 --conns-per-peer 2
lustre_load lnet_selftest session_timeout=8 rpc_timeout=5
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0

cat >"$tmp/drill.yaml" <<END
nodes: {client: {kind: kernel}, server: {kind: kernel, host: guest2}}
traffic: [{from: client, to: server, size: 64KiB, inflight: 2}]
steps: [{at: 2s, inject: drop, target: client/1, for: 20s, settle: 60s}]
duration: 24s
expect: [{failed: 0}]
END
expect 1 "$lndtrace" run "$tmp/drill.yaml" --yes --force --no-kernel --json
tail -n 1 "$tmp/out" | tee "$tmp/summary"
has "$tmp/summary" '192.0.2.1@o2ib has left the lst session'
holds "$tmp/summary" '.[0] | .failed != 0 and (has("lost") or has("max_stall_ms") | not)'
holds "$tmp/summary" '.[0].hosts.server.settings | [."ko2iblnd.peer_credits", ."ko2iblnd.credits",
	."ko2iblnd.peer_timeout", ."ko2iblnd.conns_per_peer"] == ["8, 32", "256, 512", "180, 60", "1, 2"]'
holds "$tmp/summary" ".[0].hosts.server | (has(\"lustre\") | not) and .lustre_tools == \"$(lustre_version)\""
