#!/bin/bash
# top, doctor and export where the state is partly unread, stale, reset, or full of peers that left.
. tests/lib.sh
. tests/monitoring/lib.sh

from=tests/data/snapshots/2.17.0

# at SECONDS [SED-SCRIPT]: the snapshot on standard input, that long after 2026 began, and edited.
at() {
	sed -E "1s/[0-9]+$/$((1767225600 + $1))000000000/; ${2-}"
}

# event SECONDS KIND MORE-JSON
event() {
	printf '{"event":"%s","time":"2026-01-01T00:00:%02dZ","host":"oss1","source":"kernel",%s}\n' "$2" "$1" "$3"
}

unread='s/^end of/incomplete: cannot read a table; try again\n&/'

echo "What could not be read passes nothing"
at 0 "/^nid +refs/,/^Routing/{/^Routing/!d}; $unread" <"$from/silent-2.snapshot" >"$tmp/no-peers"
expect 1 "$lndtrace" doctor "$tmp/no-peers"
has "$tmp/out" '^problem +peer +cannot tell'
expect 0 "$lndtrace" top "$tmp/no-peers"
has "$tmp/out" 'state only, not all peers could be read$'
at 0 's/^198.51.100.2@o2ib1/198.51.100.2@new1/' <"$from/silent-2.snapshot" >"$tmp/odd-peer"
expect 1 "$lndtrace" doctor "$tmp/odd-peer"
lacks "$tmp/out" '^ok +peer'
expect 0 "$lndtrace" export --once "$tmp/odd-peer"
lacks "$tmp/out" '^lndtrace_peers_in_trouble'
at 0 's/^(tcp7.*)down/\1dead/' <"$from/route-down.snapshot" | expect 1 "$lndtrace" doctor -
has "$tmp/out" '^problem +route +cannot tell'
at 0 's/^( +256 +256) .*/\1 ? ?/' <"$from/router.snapshot" | expect 0 "$lndtrace" doctor -
has "$tmp/out" '^note +router .*not known'

echo "An old reading is not shown as new, and an outage across the gap counts once"
down='s/^(192.0.2.1@tcp +)up/\1down/'
at 0 "$down" <"$from/route-down.snapshot" >"$tmp/0"
at 10 "/^nid +status/,/^end of/{/^end of/!d}; $unread" <"$tmp/0" >"$tmp/10"
at 20 <"$tmp/0" >"$tmp/20"
expect 0 "$lndtrace" export --once "$tmp"/{0,10}
lacks "$tmp/out" '^lndtrace_(ni_up|ni_health|ni_credits|route_up)'
has "$tmp/out" '^lndtrace_lnet_unread\{.*\} 1$'
expect 0 "$lndtrace" export --once "$tmp"/{0,10,20}
has "$tmp/out" '^lndtrace_lnet_unread\{.*\} 0$'
has "$tmp/out" '^lndtrace_route_downs_total\{.*\} 1$'
has "$tmp/out" '^lndtrace_ni_downs_total\{.*@tcp".*"false"\} 1$'
has "$tmp/out" '^lndtrace_ni_up\{.*@tcp".*\} 0$'
at 30 '/^nid +status/,/^end of/{/^end of/!d}' <"$tmp/0" >"$tmp/unloaded"
expect 0 "$lndtrace" export --once "$tmp"/{0,unloaded}
lacks "$tmp/out" '^lndtrace_(ni_up|peer_health|route_up|lnet_unread)'

echo "Counters that are reset add nothing"
at 0 's/^(send_err|retry_exceeded_err) 0 rxe0/\1 7 rxe0/; s/ 184256 / 4000000000 /' <"$from/router.snapshot" >"$tmp/0"
at 10 's/^send_err 7/send_err 0/; s/ 4000000000 / 5 /' <"$tmp/0" >"$tmp/10"
expect 0 "$lndtrace" top --json "$tmp"/{0,10}
holds "$tmp/out" 'any(.device == "rxe0" and .port_errors == 7) and any(.type == "lnet" and .sent_bytes == 4000000005)'

echo "The advice names the pool that ran out"
at 0 's/^( +0 +2048) .*/\1 -4 -4/' <"$from/router.snapshot" | expect 1 "$lndtrace" doctor -
has "$tmp/out" 'lnetctl set tiny_buffers'

echo "A stall ends with its tracer's walk, or its peer"
kernel_snapshot 3 >"$tmp/three"
ends='"nid":"198.18.0.0@o2ib","peer":"198.18.0.3@o2ib"'
event 2 stall "$ends"',"cause":"lnd","count":8' >"$tmp/stall"
event 3 hook-detached '"name":"message-walk"' >"$tmp/detached"
at 10 <"$tmp/three" >"$tmp/stays"
at 10 '/^198.18.0.3@/d' <"$tmp/three" >"$tmp/goes"
expect 0 "$lndtrace" top --json "$tmp"/{three,stall,stays}
holds "$tmp/out" 'map(select(.trouble == "stall")) | length == 2'
for end in detached goes; do
	expect 0 "$lndtrace" top --json "$tmp"/{three,stall} "$tmp/$end"
	holds "$tmp/out" 'all(.trouble != "stall")'
done

echo "An event's word on a peer does not last for ever"
event 2 unreachable "$ends" >"$tmp/failed"
{ event 2 conn-up "$ends" && event 3 conn-down "$ends"; } >"$tmp/left"
at 10 's/ 2000003 / 2000004 /' <"$tmp/three" >"$tmp/pinged"
at 200 <"$tmp/three" >"$tmp/later"
expect 0 "$lndtrace" export --once "$tmp"/{three,failed,stays}
has "$tmp/out" '^lndtrace_peer_up\{.*\} 0$'
expect 0 "$lndtrace" export --once "$tmp"/{three,failed,pinged}
has "$tmp/out" '^lndtrace_peer_up\{.*\} 1$'
for events in failed left; do
	expect 0 "$lndtrace" export --once "$tmp/three" "$tmp/$events" "$tmp/later"
	lacks "$tmp/out" '^lndtrace_peer_up'
done

echo "Clients that have left are no sickness, and hide nobody"
kernel_snapshot 2000 | at 0 's/^(198.18.[0-6].[0-9]+@o2ib 198.*) 1000 /\1 0 /' >"$tmp/0"
at 200 <"$tmp/0" >"$tmp/200"
expect 0 "$lndtrace" doctor "$tmp"/{0,200}
has "$tmp/out" '^note +peer .*unused'
lacks "$tmp/out" '^ok +peer'
# 7.1 is losing health, 7.2 has a timeout, and 6.1 is the dead rail of 7.3, which is in use.
trouble='s/^(198.18.7.1@o2ib 198.*) 1000 0 0 0 0/\1 900 0 1 0 0/; s/^(198.18.7.2@o2ib 198.*) 0$/\1 1/
	s/^(198.18.6.1@o2ib) 198[^ ]*/\1 198.18.7.3@o2ib/; s/ 2001795 / 2001796 /'
at 200 "$trouble" <"$tmp/0" >"$tmp/200"
expect 0 "$lndtrace" top --json "$tmp"/{0,200}
holds "$tmp/out" 'map(.peer // empty)[:3] == ["198.18.6.1@o2ib", "198.18.7.1@o2ib", "198.18.7.2@o2ib"]'
expect 0 "$lndtrace" export --once --max-peers 3 "$tmp"/{0,200}
[[ $(grep -cE '^lndtrace_peer_health.*198.18.(6.1|7.1|7.2)@' "$tmp/out") == 3 ]] || fail "a failing peer has no series"
has "$tmp/out" '^lndtrace_peers_in_trouble\{.*\} 2$'
# Two seconds cannot tell who has left, but those in use are named first.
at 2 <"$tmp/200" >"$tmp/2"
expect 1 "$lndtrace" doctor "$tmp"/{0,2}
has "$tmp/out" '^problem +peer +198.18.7.1@o2ib: health 900'

echo "The queues of a busy node do not push out a peer with errors"
at 10 's/^(198.18.0.[12]@o2ib 1 .*) 8 5 0$/\1 -3 -3 0/; s/^(198.18.0.3@o2ib 198.*) 0$/\1 1/' <"$tmp/three" >"$tmp/busy"
expect 0 "$lndtrace" export --once --max-peers 1 "$tmp"/{three,busy}
has "$tmp/out" '^lndtrace_peer_timeouts_total\{.*198.18.0.3@o2ib"\} 1$'
