#!/bin/bash
# Instructions that the core spends on one 256-byte PUT, with 8 in flight. Only code from
# lnd-core/src counts: not the transport, the caller, or libc's copy of the payload.
. tests/bench/lib.sh

puts=20000

# Leaves the allocations in $tmp/allocations.
instructions() {
	valgrind -q --tool=callgrind --instr-atstart=no --collect-atstart=no --compress-strings=no \
		--compress-pos=no --callgrind-out-file="$tmp/profile" \
		build/tests/bench/protocol_cost "$@" "$puts" >"$tmp/allocations"
	# The line after "calls=" is a callee's inclusive cost.
	awk -v puts="$puts" '/^fl=/ { ours = /lnd-core\/src\// } /^calls=/ { getline; next }
		ours && /^[0-9]/ { sum += $2 } END { print sum / puts }' "$tmp/profile"
}

row put-allocations 'Allocations for 20,000 small PUTs, both ends' allocations '< 1'
allocations=0
for end in initiator target; do
	row "put-$end" "Small PUT, $end" instructions lower
	row "put-peers-$end" "The same with 10,000 connected peers, $end" instructions '<= 1.2x'
	row "put-ack-$end" "Small PUT and its ACK, two messages, $end" instructions lower
	row "put-ack-peers-$end" "Those two with 10,000 connected peers, $end" instructions '<= 1.2x'
	for kind in put:no-ack put-ack:ack; do
		alone=$(instructions "$end" "${kind#*:}" 1)
		allocations=$((allocations + $(<"$tmp/allocations")))
		sample "${kind%:*}-$end" lndtrace "$alone"
		sample "${kind%:*}-peers-$end" 'one peer' "$alone"
		measure "${kind%:*}-peers-$end" lndtrace instructions "$end" "${kind#*:}" 10000
	done
done
sample put-allocations lndtrace "$allocations"
