#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# rehearse --dir loads the server that is named, whatever the folder's own layout says.
. tests/interop/lib.sh
[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
. tests/interop/file_system.sh
in_lab_with_file_system --guests 3 --memory 1536

start_dual_rail_site

rehearse=("$lndtrace" rehearse --client guest1 --server guest3 --dir /run/scratch/test --yes --json
	--inflight 2 --baseline 4s --faults hold-completions=3s --rails 192.0.2.3@o2ib)

a_server_with_no_ost_is_refused() {
	mount_lustre 192.0.2.2@o2ib:/scratch /run/scratch
	mkdir /run/scratch/test
	lfs setstripe --stripe-index 0 /run/scratch/test
	expect 3 "${rehearse[@]}"
	cat "$tmp/out" "$tmp/err" >"$tmp/said"
	has "$tmp/said" 'no active OST of scratch is on the server 192.0.2.3@o2ib'
	! grep -q fault-start "$tmp/out" || fail "it injected"
	lctl get_param 'osc.*.ost_conn_uuid' >"$tmp/advice"
	has "$tmp/advice" 'OST0000.*=192.0.2.2@o2ib'
}

on_guest 1 a_server_with_no_ost_is_refused
on_guest 3 start_target OST 192.0.2.2@o2ib 1
on_guest 3 start_target OST 192.0.2.2@o2ib 26
[[ $LAB_GUEST == 1 ]] || exit 0

eventually 60 lfs setstripe --ost 26 /run/scratch/probe 2>/dev/null
# An OST that takes no new files is passed over.
ssh guest2 lctl set_param 'osp.scratch-OST0001*.active=0'
expect 0 "${rehearse[@]}"
tail -n 1 "$tmp/out" | jq -c '.steps[]' | tee "$tmp/faults"
holds "$tmp/faults" '.[0] | .verdict == "passed" and .max_stall_ms > 2500'

# The drill need not name the NID that clients know the server by.
cat >"$tmp/drill.yaml" <<END
nodes: {client: {kind: kernel}, server: {kind: kernel, host: guest3, nids: [198.51.100.3@o2ib1]}}
traffic: [{from: client, op: file, dir: /run/scratch/test, server: server}]
duration: 1s
expect: [{delivered: ">0", failed: 0}]
END
expect 0 "$lndtrace" run "$tmp/drill.yaml" --no-kernel
[[ -z $(ls -A /run/scratch/test) ]] || fail "it left: $(ls -R /run/scratch/test)"
