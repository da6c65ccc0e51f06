#!/bin/bash
# top, doctor and export on snapshots that were taken on real Lustre.
. tests/lib.sh
. tests/monitoring/lib.sh

silent=198.51.100.2@o2ib1
for from in tests/data/snapshots/2.*; do
	expect 0 "$lndtrace" doctor --from "$from"/{healthy,busy}.snapshot
	has "$tmp/out" '^ok +peer +every peer NI has full health'
	expect 0 "$lndtrace" top --json "$from"/{healthy,busy}.snapshot
	holds "$tmp/out" 'any(.peer == "192.0.2.2@tcp" and .messages_per_second > 10 and (has("connections") | not))
		and any(.type == "lnet" and .bytes_per_second > 1e5) and all(.trouble != "stall")'

	# They are put in order by their own times.
	expect 1 "$lndtrace" doctor "$from"/silent-{2,1}.snapshot
	has "$tmp/out" "^problem +peer +$silent: [0-9]+ stalled for 2"
	expect 0 "$lndtrace" top --json "$from"/silent-{1,2}.snapshot
	holds "$tmp/out" "(map(select(.type == \"peer\")) | (first | .peer == \"$silent\" and .trouble == \"stall\"
		and .health == 1000 and .credits < 0) and (.[1] | has(\"trouble\") | not))
		and .[1].nid == \"198.51.100.1@o2ib1\""
	expect 0 "$lndtrace" doctor "$from/silent-2.snapshot"
	has "$tmp/out" 'cannot tell whether the sends in flight are stalled'

	expect 0 "$lndtrace" export --once --max-peers 1 "$from"/silent-{1,2}.snapshot
	has "$tmp/out" "^lndtrace_peer_stalled_messages\{host=\"guest1\",peer=\"$silent\",nid=\"\",cause=\"no-progress\"\} [1-9]"
	has "$tmp/out" '^lndtrace_peers_in_trouble\{host="guest1"\} 1$'
	has "$tmp/out" '^lndtrace_payload_bytes_total\{host="guest1",nid="",.*"sent"\} [1-9]'
	has "$tmp/out" '^lndtrace_resends_total\{host="guest1",nid="",.*"false"\} 0$'
	lacks "$tmp/out" 'peer="192|^lndtrace_resends_total.*@'
	lacks "$tmp/out" '^lndtrace_(peer_)?(connections|failovers|stalls|rejects|errors|credit_sta|completion|handshake|forwarded)'

	expect 1 "$lndtrace" doctor "$from/route-down.snapshot"
	has "$tmp/out" '^problem +route +the route to tcp7 through 192.0.2.2@o2ib is down'
	expect 0 "$lndtrace" top "$from"/{route-down,router}.snapshot
	has "$tmp/out" '^guest1 +192.0.2.2@o2ib +tcp7 +down +its gateway'
	has "$tmp/out" '^guest2 +large +256 +256 +256$'
	expect 0 "$lndtrace" explain "$from/healthy.snapshot"
done

from=tests/data/snapshots/2.15.8
expect 0 "$lndtrace" export --once "$from"/{routed,route-down,router}.snapshot
has "$tmp/out" '^lndtrace_route_up\{host="guest1",net="tcp7",gateway="192.0.2.2@o2ib"\} 0$'
has "$tmp/out" '^lndtrace_route_downs_total\{.*\} 1$'
has "$tmp/out" '^lndtrace_router_buffers_free\{host="guest2",size="small",partition="0"\} 4096$'

sed 's/^  256   256     256     256$/  256   128     128      90\n  256   128      -7      -9/' "$from/router.snapshot" >"$tmp/full"
expect 1 "$lndtrace" doctor "$tmp/full"
has "$tmp/out" '^problem +router +the pool of large buffers: 7 waiting in partition 1$'

# 2.12 has a wider table of gateways.
sed 's/^5  *1  *up \(.*\)/4          1         1   down           12         1       NA       0 \1/' \
	"$from/routed.snapshot" | expect 0 "$lndtrace" export --once -
has "$tmp/out" '^lndtrace_gateway_up\{host="guest1",gateway="192.0.2.2@o2ib"\} 0$'

# LNet's counts wrap at 32 bits, and ours go on. Errors that rise are told, and fail nothing.
sed 's/^\(192.0.2.1@tcp up rail0\) [0-9]*/\1 4294967290/' "$from/healthy.snapshot" >"$tmp/before"
sed 's/^\(192.0.2.1@tcp up rail0\) [0-9]*/\1 4/; s/^send_err 0 rxe1/send_err 3 rxe1/' "$from/routed.snapshot" >"$tmp/after"
expect 0 "$lndtrace" export --once "$tmp/before" "$tmp/after"
has "$tmp/out" '^lndtrace_messages_total\{.*@tcp".*"sent"\} 4294967300$'
expect 0 "$lndtrace" doctor "$tmp/before" "$tmp/after"
has "$tmp/out" '^note +lnet +198.51.100.1@o2ib1: port errors are rising'

# The order of trouble, with the cap on peers.
kernel_snapshot 30 | sed -E 's/^(198.18.0.9@o2ib .* )8( +5 0)$/\1-3\2/
	s/^(198.18.0.2[0-9]@o2ib 198.*) 1000 /\1 900 /' >"$tmp/many"
event='"time":"2026-01-01T00:00:01Z","host":"oss1","source":"kernel","nid":"198.18.0.0@o2ib"'
printf '%s\n' "{\"event\":\"completion-error\",$event,\"peer\":\"198.18.0.3@o2ib\",\"count\":4}" \
	"{\"event\":\"stall\",$event,\"peer\":\"198.18.0.30@o2ib\",\"cause\":\"lnd\",\"count\":8,\"duration_ns\":1000000000}" \
	"{\"event\":\"stall\",$event,\"peer\":\"198.18.0.5@o2ib\",\"cause\":\"lnd\",\"count\":2}" \
	"{\"event\":\"stall-end\",$event,\"peer\":\"198.18.0.5@o2ib\"}" \
	"{\"event\":\"op-stats\",$event,\"peer\":\"198.18.0.1@o2ib\",\"op\":\"put\",\"name\":\"latency-sum\",\"count\":2,\"duration_ns\":6000}" >"$tmp/events"
expect 0 "$lndtrace" top --json "$tmp/many" "$tmp/events"
holds "$tmp/out" 'map(select(.type == "peer")) | map(.trouble)[:14] == ["stall"] + [range(10) | "health"] + ["queue", "errors", null]
	and first.why == "8 stalled for 1 s on 198.18.0.0@o2ib (lnd)" and .[12].errors == 4 and any(.latency_ns == 3000)'
expect 0 "$lndtrace" export --once --max-peers 11 "$tmp/many" "$tmp/events"
[[ $(grep -cE '^lndtrace_peer_health.*198.18.0.(2.|30)@' "$tmp/out") == 11 ]] || fail "a sick peer has no series"
has "$tmp/out" '^lndtrace_stalled_messages\{.*\} 8$'
has "$tmp/out" '^lndtrace_stalls_total\{.*"false"\} 2$'
sed -E 's/^(198.18.0.1@o2ib 198.*) 1000 /\1 0 /' "$tmp/many" | expect 1 "$lndtrace" doctor -
has <(grep -m1 ^problem "$tmp/out") '198.18.0.1@o2ib: health 0'
has "$tmp/out" '^problem +peer +and 2 more, of 30$'

# Without the ioctls' answers, nobody is known to be well.
sed '/^peer_ni/,/^$/d' "$from/healthy.snapshot" >"$tmp/bare"
expect 0 "$lndtrace" export --once "$tmp/bare"
lacks "$tmp/out" '^lndtrace_(peers_in_trouble|peer_health|lost_events)'
expect 0 "$lndtrace" top "$tmp/bare"
has "$tmp/out" 'state only, peers 6$'

head -c -40 "$from/healthy.snapshot" >"$tmp/cut"
expect 2 "$lndtrace" doctor "$tmp/cut"
has "$tmp/err" 'cut short'
expect 2 "$lndtrace" doctor "$tmp/events"
has "$tmp/err" "use 'lndtrace explain'"
