#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# serve as a router, and ping and bench through it, on ofi over loopback.
. tests/lib.sh
. tests/serve.sh

# All of 127/8 is loopback, so addresses of our own keep other tests off the port.
subnet=127.$((RANDOM % 100 + 1)).$((RANDOM % 256))
near=$subnet.1@o2ib far=$subnet.2@o2ib1 peer=$subnet.3@o2ib1 plain=$subnet.4@o2ib
client=$subnet.5@o2ib stranger=$subnet.6@o2ib absent=$subnet.7@o2ib
ofi=(--on ofi --service 9871)
visitor=("${ofi[@]}" --nid "$client" --timeout 60s)

# refused PATTERN ARGUMENT...
refused() {
	expect 2 "$lndtrace" "${@:2}"
	has "$tmp/err" "$1"
}

# helper NAME ARGUMENT...: another serve, beside the one that serve_start runs.
helper() {
	background "$lndtrace" serve --quiet "${ofi[@]}" "${@:2}" >"$tmp/$1"
	eventually 60 grep -qs listening "$tmp/$1"
}

# breaks_at PLACE ARGUMENT...
breaks_at() {
	expect 1 "$lndtrace" ping --json "${visitor[@]}" "${@:2}"
	holds "$tmp/out" "last | (.answered | not) and .paths[0].broken_at == \"$1\" and .advice != \"\""
}

refused 'with --allow' serve "$near" "$far" --forwarding
refused 'each of two nets' serve "$near" "${ofi[@]}" --forwarding --allow "$client"
refused 'no route of --routes leads' serve "$near" "${ofi[@]}" --routes "o2ib2 $far"
refused "'o2bi1' in routes is no net; write 'NET" ping "$peer" --routes "o2bi1 $near"
refused 'has no gateway' ping "$peer" --routes o2ib1
refused 'not on the far one' ping "$peer" --routes "o2ib1 $far"
refused 'the gateway 192.0.2.1@tcp is not on an o2ib net' ping "$peer" --routes 'o2ib1 192.0.2.1'
refused 'or --routes a gateway' ping "$peer" "${visitor[@]}" --routes "o2ib2 $near"

serve_start "$near" "$far" "${ofi[@]}" --forwarding --allow "$client,$subnet.[3-9]@o2ib1,127.128.0.0/9@o2ib"
helper peer "$peer" --routes "o2ib $far"
helper plain "$plain"

expect 0 "$lndtrace" ping "$peer" "${visitor[@]}" --routes "o2ib1 $near"
has "$tmp/out" "^the path through $near is whole"
has "$tmp/out" "^  far side  $far up"
has "$tmp/out" "^$peer answered in .*: liblnd, multi-rail"
expect 0 "$lndtrace" bench "$peer" "${visitor[@]}" --routes "o2ib1 $near" --check --test put,get --count 20

# A site's file: the routes of other nets are left out, and a local NID is picked for the gateway.
echo "options lnet networks=o2ib(ib9) routes=\"o2ib1 1 $near; o2ib $far; tcp $absent\"" >"$tmp/lustre.conf"
expect 0 "$lndtrace" ping "$peer" "${ofi[@]}" --timeout 60s --json --lnet-config "$tmp/lustre.conf"
holds "$tmp/out" "last | .answered and (has(\"version\") | not) and (.paths | map(.gateway)) == [\"$near\"]"

expect 1 "$lndtrace" ping "$peer" "${visitor[@]}" --json --routes "o2ib1 $absent $near"
holds "$tmp/out" 'last | .answered and (.paths | map(.broken_at)) == ["gateway", null] and
	.paths[0].reason == "no-listener"'
breaks_at not-router "$peer" --routes "o2ib1 $plain"
breaks_at far-side 192.0.2.9@tcp --routes "tcp 1 $near"
has "$tmp/out" 'name another gateway'
breaks_at peer-or-way-back "$subnet.9@o2ib1" --routes "o2ib1 $near" --timeout 2s
breaks_at past-gateway "$subnet.3@o2ib2" --routes "o2ib2 $near" --timeout 2s
breaks_at far-side 192.0.2.9@tcp --routes "tcp 1 $near" --set avoid_asym_router_failure=0 --timeout 2s

# A route that is left out lets nobody in. One that is taken lets its gateway connect, and no more.
second=$subnet.11@o2ib
helper second "$second" "$subnet.12@o2ib1" --forwarding --allow "$peer" \
	--routes "o2ib1 $stranger; o2ib2 $client"
second_router=$!
expect 1 "$lndtrace" ping "$peer" "${ofi[@]}" --nid "$stranger" --timeout 60s --routes "o2ib1 $second"
has "$tmp/out" 'broken at the gateway$'
breaks_at peer-or-way-back "$peer" --routes "o2ib1 $second" --timeout 2s

# A router's own far NID is reached directly, which says nothing of the other router.
expect 0 "$lndtrace" ping "$far" "${visitor[@]}" --json --routes "o2ib1 $second $near" --timeout 2s
holds "$tmp/out" "last | .answered and (.paths | map(.gateway)) == [\"$near\"]"

# A gateway that dies while the peer's answer is awaited gets the blame.
background "$lndtrace" ping "$peer" "${visitor[@]}" --json --routes "o2ib1 $second" >"$tmp/dying"
pinger=$!
eventually 60 grep -qs conn-up "$tmp/dying"
sleep 0.5
kill -KILL "$second_router"
wait "$pinger" && fail "a ping was answered through a dead router"
holds "$tmp/dying" 'last.paths[0].broken_at == "gateway"'

# Neither end may be a stranger.
expect 1 "$lndtrace" ping "$peer" "${ofi[@]}" --nid "$stranger" --timeout 60s --routes "o2ib1 $near"
has "$tmp/out" 'broken at the gateway$'
breaks_at peer-or-way-back "$subnet.10@o2ib1" --routes "o2ib1 $near" --timeout 2s
serve_saw "\"op-failed\".*$subnet.10@o2ib1.*\"not-allowed\""

serve_stop 0
holds "$tmp/serve" 'first.forwarding and last.forwarded > 80 and last.dropped > 0'
