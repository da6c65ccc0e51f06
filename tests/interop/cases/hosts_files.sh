#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill with file I/O on a mounted Lustre, across two hosts.
. tests/interop/lib.sh
[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
. tests/interop/file_system.sh
in_lab_with_file_system --guests 2 --memory 2048

start_dual_rail_site
[[ $LAB_GUEST == 1 ]] || exit 0

# drill LINE...
drill() {
	printf '%s\n' 'nodes: {client: {kind: kernel}, server: {kind: kernel, host: guest2}}' \
		'traffic: [{from: client, op: file, dir: /run/scratch, size: 1MiB, inflight: 2}]' "$@" >"$tmp/drill.yaml"
}

left_nothing() {
	[[ $(ls -A /run/scratch) == other && $(</run/scratch/other) == mine ]] || fail "it left: $(ls -R /run/scratch)"
}

run=("$lndtrace" run "$tmp/drill.yaml" --yes --no-kernel)
drill 'duration: 8s' 'steps: [{at: 3s, inject: port-err, target: client/1, for: 3s}]' 'expect:' \
	'  - {rail: client/1, before: busy, during: idle}' \
	'  - {never: eviction}' \
	'  - {delivered: ">0", failed: 0, corrupt: 0}'
expect 3 "${run[@]}"
has "$tmp/err" '/run/scratch is not on Lustre'

mount_lustre 192.0.2.2@o2ib:/scratch /run/scratch
echo mine >/run/scratch/other
expect 0 "${run[@]}"
cat "$tmp/out"
left_nothing

# An eviction is seen, and the load goes on after it.
drill 'duration: 12s' 'steps: [{at: 1s, inject: lid-change, target: server/2}]' \
	'expect: [{never: eviction, host: server}, {delivered: ">0", since: 10s}]'
# In an emulator a login can outlast the drill, so it comes first.
ssh -MNf -S /run/login guest2 &>/dev/null
background "${run[@]}" >"$tmp/run"
eventually 60 grep -q lid-change "$tmp/run"
ssh -S /run/login guest2 lctl set_param obdfilter.scratch-OST0000.evict_client=nid:192.0.2.1@o2ib
wait $! && fail "it passed: $(<"$tmp/run") $(ssh guest2 dmesg | tail)"
cat "$tmp/run"
has "$tmp/run" 'MISSED \{never: eviction'
has "$tmp/run" 'ok +\{delivered'
left_nothing
