#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The longest that a 64 KiB operation takes under each fault on verbs, beside no fault and,
# given LUSTRE, the kernel's LND.
. tests/bench/lib.sh

# A second processor keeps the programs that inject real faults out of the nodes' way.
if [[ -z ${LAB_GUEST:-} ]]; then
	tests/lab/run --cpus 2 --timeout 900 -- "$0"
	[[ -n ${LUSTRE:-} ]] || exit 0
	# Once each, in new guests: Lustre 2.17.0 leaves an NI down after some of these.
	for fault in port-err device-fatal link-down; do
		tests/bench/kernel_stall $fault 2s
	done
	# Longer than the kernel takes to notice.
	tests/bench/kernel_stall blackhole 20s
	exit
fi

signalled=(port-err device-fatal reset link-down remove)

# stall [FAULT]: in ms, of the operations begun once the nodes have connected.
stall() {
	local ms=800

	# Longer than it takes to notice, or the figure would only be the fault's length.
	[[ ${1:-} != blackhole ]] || ms=2500
	cat >"$tmp/drill.yaml" <<-END
		nodes:
		  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
		  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
		traffic:
		  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, rate: 20/s}
		  - {from: server, to: client, op: get, size: 64KiB, inflight: 8, rate: 20/s, exact: true}
		steps: [${1:+"{at: 500ms, inject: $1, target: 192.0.2.1@o2ib, for: ${ms}ms}"}]
		duration: $((ms + 800))ms
		expect: [{failed: 0, since: 400ms}]
	END
	expect 0 "$lndtrace" run "$tmp/drill.yaml" --on verbs --no-kernel --json
	tail -n 1 "$tmp/out" | jq '.checks[0].max_stall_ms'
}

for fault in "${signalled[@]}"; do
	row "stall-$fault" "Longest stall, $fault, verbs (emulated)" ms '< 100'
done
row stall-blackhole 'Longest stall, silent loss, verbs (emulated)' ms '< 2000'

# The emulator translates code the first time that it runs.
stall port-err >/dev/null
for _ in $(rounds); do
	undisturbed=$(stall)
	for fault in "${signalled[@]}" blackhole; do
		measure "stall-$fault" lndtrace stall "$fault"
		reference "stall-$fault" 'no fault' "$undisturbed"
	done
done
