#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What top and export make of the stalls and histograms that real Lustres gave.
. tests/lib.sh

# sum_of PATTERN: of the series in $tmp/out that match it.
sum_of() {
	grep -E -- "$1" "$tmp/out" | awk '{ sum += $NF } END { print sum + 0 }'
}

# carried DIRECTION BYTES: that much bulk data, and under 100 KB of lst's requests.
carried() {
	local bytes

	bytes=$(sum_of "^lndtrace_peer_operation_bytes_total.*peer=\"[0-9.]*\.2@.*direction=\"$1\"")
	((bytes >= $2 && bytes < $2 + 100000)) || fail "$bytes bytes were $1, not about $2"
}

for stall in tests/data/messages/*-stall.jsonl; do
	sed '/"event":"stall"/q' "$stall" >"$tmp/stalled"
	expect 0 "$lndtrace" top --json --from "$tmp/stalled"
	holds "$tmp/out" 'map(select(.type == "peer"))[0] | .peer == "198.51.100.2@o2ib1" and .trouble == "stall"'
	expect 0 "$lndtrace" top --json --from "$stall"
	holds "$tmp/out" 'any(.type == "peer") and all(.trouble != "stall")'
done

for ops in tests/data/messages/*-ops.jsonl; do
	expect 0 "$lndtrace" export --once --from "$ops"
	carried sent $((40 * 65536))
	carried received $((30 * 131072))
	for nid in 192.0.2.1@o2ib 198.51.100.1@tcp; do
		sent=$(sum_of "^lndtrace_operation_size_bytes_count.*nid=\"$nid\"")
		holds "${ops%ops.jsonl}lnetctl.jsonl" "any(.lnetctl.nid == \"$nid\" and .sent == $sent)"
	done
done
