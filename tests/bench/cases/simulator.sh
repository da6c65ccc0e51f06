#!/bin/bash
# The simulator's speed on one core, through the real core.
. tests/bench/lib.sh

cat >"$tmp/rate.yaml" <<-END
	name: rate
	nodes:
	  client: {nids: [192.0.2.1@o2ib], peer_credits: 32}
	  server: {nids: [192.0.2.2@o2ib], peer_credits: 32}
	traffic:
	  - {from: client, to: server, op: put, size: 64, inflight: 32}
	duration: $((BENCH_SECONDS * 150))ms
	expect:
	  - {failed: 0}
END

# cost COMMAND...: run it, and print its CPU seconds.
cost() {
	local TIMEFORMAT='%U + %S'

	calc "$({ time "$@" >"$tmp/out" 2>"$tmp/err"; } 2>&1)"
}

# A PUT and its ACK are two messages.
message_rate() {
	local seconds

	seconds=$(cost "$lndtrace" run --json "$tmp/rate.yaml")
	calc "2 * $(jq -es '.[-1] | select(.passed) | .delivered' "$tmp/out") / $seconds"
}

seed_rate() {
	local seconds

	seconds=$(cost "$lndtrace" soak --seeds 1000 --jobs 1 --json -o "$tmp")
	calc "$(jq -es '.[-1] | select(.failures == 0) | .seeds' "$tmp/out") / $seconds"
}

row sim-messages 'simulator: checked 64-byte PUTs and their ACKs' messages/s '>= 1000000'
row soak-seeds 'simulator: soak on one core' seeds/s higher
for _ in $(rounds); do
	measure sim-messages lndtrace message_rate
	measure soak-seeds lndtrace seed_rate
done
