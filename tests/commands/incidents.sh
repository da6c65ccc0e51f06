#!/bin/bash
# explain on whole incidents: across time, across a site, and as a page.
. tests/lib.sh

export TZ=UTC
site=$PWD/tests/support/site_logs.awk
cd tests/data/incidents

# finds 'SEVERITY CAUSE, ...' FILTER ARGUMENT...: the findings that matter, and more about them.
finds() {
	"$lndtrace" explain --json "${@:3}" >"$tmp/out" 2>"$tmp/err" || true
	holds "$tmp/out" "([.[:-1][] | select(.severity != \"info\") | \"\(.severity) \(.cause)\"] | join(\", \") == \"$1\")
		and (.[-1].healthy | not) and ($2)"
}

says() {
	echo "(.[0].summary | test(\"$1\"))"
}

finds 'error evicted' "$(says '10.20.1.17@o2ib2 was evicted.*after network errors on its transfers')" evictions.syslog
grep 'evict' evictions.syslog | finds 'error evicted' "$(says 'no sign of network trouble')"
finds 'error rpc-timeout' '.[0] | .peer == "192.0.2.21@o2ib" and (.advice | test("neterror"))' rpc-timeouts-healthy.syslog
finds 'error ni-down' '.[0].nid == "2001:db8::1@tcp"' ipv6-ni-down.yaml
finds 'error link-down' "$(says 'Bad or shorted cable')" cable-error.syslog
grep -E 'Link DOWN|Cable' driver-lines.syslog | grep mlx5 | finds 'error link-down' "$(says 'cable error')"
finds 'error device-fatal, error device-fatal, warning device-warning, warning device-warning' '.[-1].not_understood == 0' driver-lines.syslog
finds 'error shutdown-stuck' '.[0].nid == "10.0.0.1@o2ib"' zombie-ni.syslog

finds 'error link-down' "$(says 'Nothing here shows it coming back')" rotated/*
cat rotated/* | tac | finds 'error link-down' '.[0].first | startswith("2026-12-20")'
finds 'error no-listener' '.[0].summary | test("then came up") | not' fails-again.jsonl
head -n 3 fails-again.jsonl | finds 'warning no-listener' "$(says 'then came up')"
finds 'warning link-down' '.[0].count == 1' twice/* twice/syslog
tar -czf "$tmp/two.tgz" two-nodes
finds 'error link-down' '.[0].summary | test("could go on") | not' "$tmp/two.tgz"
finds 'error path-loss, warning ni-down' '.[1].first_uptime_ns < 53e9 and .[0].first_uptime_ns > 63e9' flap-then-silence.*

finds 'error gateway-not-routing, error no-listener' '.[0].at_fault == "192.0.2.1@o2ib"' gateway-not-routing.dmesg
finds 'error link-down' '.[0] | .at_fault_host == "rtr01" and (.summary | test("could go on") | not)' router-link-down.syslog
grep -v rtr01 router-link-down.syslog | grep -v oss | finds 'error path-loss' '.[0].at_fault == "10.20.0.201@o2ib2"'

finds 'error startup-failed' "$(says 'ENODATA.*Retry handler not running')" kfi-not-ready.dmesg
tail -n 1 kfi-not-ready.dmesg | finds 'error startup-failed' "$(says 'ENODATA.*retry handler')"
finds 'error startup-failed' "$(says 'port 988 is taken')" port-988-in-use.dmesg
finds 'error startup-failed' "$(says 'ko2iblnd.*another RDMA stack')" symbol-mismatch-only.syslog
finds 'error size-mismatch' '.[0].advice | test("LU-17525")' match-too-big.dmesg
finds 'error assertion' "$(says 'in LNet') and .[0].count == 1" lbug.dmesg
finds 'error wrong-nid' true tcp-no-matching-ni.dmesg
finds 'error wrong-nid, error path-loss, error path-loss, warning connection-lost' true tcp-lines.syslog

finds 'error health-low' "$(says 'ib1 .192.0.2.12@o2ib. has health 40')" rail-health-low.yaml
finds 'error lnet-down' true lnet-down.yaml
finds 'warning counted-errors' "$(says 'unknown time.*dropped_count 310.*local_timeout_count 2200')" stats-timeouts.yaml
finds 'warning ni-recovery' "$(says '198.51.100.2@o2ib1, whose health is 200.*drops 8.*credits 37')" sick-peer.peer-show.yaml
finds 'error ni-down' '.[0].nid == "192.0.2.11@o2ib"' mail-ni-down.yaml
finds '' '.[0].files[0] | .relevant > 0 and .error == null' mail-two-commands.txt

# Bundles from real nodes: a snapshot shows a state that began earlier, and counters add no finding.
finds 'error link-down' '.[0].at_fault_host == "guest1"' link-down.tar*
finds 'error addr-lost' '.[0].at_fault_host == "guest2"' address-removed.tar*
finds 'error gateway-not-routing' '.[0].at_fault_host == "guest2"' router-not-forwarding.tar*

# A site: harmless traffic hides nothing, and the party that the losses share is named.
awk -v hosts=1000 -v lose='cn00007 cn00500 cn00999' -f "$site" |
	finds 'error link-down, error link-down, error link-down' '[.[:3][].at_fault_host] == ["cn00007", "cn00500", "cn00999"] and length == 5'
awk -v hosts=50 -v dead=7 -f "$site" | finds 'error path-loss' '.[0] | .at_fault_host == "oss07" and .host_count == 50'
awk -v hosts=50 -v dead=7 -v lose=cn00003 -f "$site" | finds 'error link-down, error path-loss' '.[1].host_count == 49'

at() {
	echo "2026-03-01T$1+0000 $2 kernel: ${*:3}"
}

added() {
	at 00:00:00 "$1" "LNet: Added LNI $2 [8/256/0/180]"
}

silent() {
	at "$1" "$2" "LNetError: 9:0:(o2iblnd_cb.c:2:kiblnd_check_conns()) Timed out RDMA with $3 (51): c: 7, oc: 0, rc: 8"
}

evicts() {
	at "$1" "$2" "LustreError: 138-a: fs-OST0001: A client on nid $3 was evicted due to a lock blocking callback time out: rc -110"
}

for s in 1 2 3 4; do silent 03:00:0$s cn1 10.0.0.$s@o2ib; done | finds 'error path-loss' '.[0].at_fault_host == "cn1"'
for s in 1 2 3; do silent 0$s:00:00 cn1 10.0.0.$s@o2ib; done |
	finds 'error path-loss, error path-loss, error path-loss' 'all(.side != "local")'
for c in 1 2 3; do for s in 1 2 3; do silent 03:00:0$s cn$c 10.0.0.$s@o2ib; done; done |
	finds 'error path-loss' '.[0] | .side == "path" and .at_fault == null'

# Both sides of a router are one node. A server that reboots is silent, and then refuses.
{
	added rtr 10.0.0.201@o2ib
	added rtr 10.2.0.201@o2ib2
	at 03:00:00 cn1 'LNetError: route to o2ib through 10.2.0.201@o2ib2 has gone from up to down'
	at 03:00:09 oss1 'LNetError: route to o2ib2 through 10.0.0.201@o2ib has gone from up to down'
} | finds 'error route-down' '.[0].at_fault_host == "rtr"'
for c in 1 2; do
	silent 03:00:0$c cn$c 10.0.0.1@o2ib
	at 03:04:00 cn$c 'LNet: 10.0.0.1@o2ib rejected: no listener at 987'
done | finds 'error no-listener' "$(says 'crashes and boots')"

# Lustre names the primary NID, whichever rail failed. A link's return ends only its own loss.
{
	added cn1 10.0.0.9@o2ib
	added cn1 10.1.0.9@o2ib1
	added oss1 10.0.0.1@o2ib
	at 02:55:00 cn1 'mlx5_core 0000:3b:00.0 ib1: Link down'
	at 02:55:00 cn1 'LNet: 17:0:(o2iblnd.c:1:f()) Fatal device error for NI 10.1.0.9@o2ib1'
	at 02:56:00 cn1 'mlx5_core 0000:3b:00.1 ib0: Link up'
	evicts 03:00:10 oss1 10.0.0.9@o2ib
	evicts 09:00:00 oss1 10.0.0.8@o2ib
	at 12:00:00 oss1 'LNet: Using FastReg for registration'
} >"$tmp/night"
finds 'error link-down, error evicted' "$(says 'Nothing here shows it coming back.*eviction of 10.0.0.9@o2ib')" "$tmp/night"
finds 'error link-down' true --since '2026-03-01 03:00' --until '2026-03-01 03:05' "$tmp/night"
finds 'error link-down' true --nid 10.0.0.9@o2ib "$tmp/night"
finds 'error evicted' true --nid 10.0.0.8@o2ib "$tmp/night"
expect 0 "$lndtrace" explain --json --since '2026-03-01 01:00' --until '2026-03-01 02:00' "$tmp/night"
holds "$tmp/out" 'length == 1 and .[0].healthy'
expect 2 "$lndtrace" explain --since 2026-03-02 --until 2026-03-01 "$tmp/night"

# A rail that has a spare, or one route, does not answer for all that happens ever after.
{ cat "$tmp/night" && evicts 11:00:00 oss1 10.0.0.9@o2ib; } |
	finds 'error link-down, error evicted' "$(says 'no sign of network trouble' | sed s/0/1/)" --nid 10.0.0.9@o2ib

# "Healthy" needs evidence that covers the question.
added cn1 10.0.0.9@o2ib | finds '' '.[0] | .covered == false and (.candidates | index("no-listener"))'
{ added cn1 10.0.0.9@o2ib && at 01:00:00 cn1 'LNet: Removed LNI 10.0.0.9@o2ib'; } | finds 'warning lnet-down' true
finds '' '.[0].covered == false' --until 2026-02-01 "$tmp/night"
finds '' '.[0].covered == false' --nid 10.9.9.9@o2ib "$tmp/night"
at 01:00:00 cn1 'mlx5_core 0000:3b:00.0 ib0: Link up' | finds '' true
{ added cn1 10.0.0.9@o2ib && at 01:00:00 cn1 'Lustre: something new'; } | finds '' '.[0].not_understood == 1'
{ added cn1 10.0.0.9@o2ib && at 01:00:00 cn1 'LustreError: 1:0:(new.c:1:f()) <script>worse'; } >"$tmp/new"
finds 'warning not-understood' '.[0].evidence[0].text | test("worse")' "$tmp/new"

# Trouble from before the question may still hold, and a port that falls long after boot was in use.
lost() {
	at "$1" "$2" "Lustre: fs-OST0001-osc-ffff9a: Connection to fs-OST0001 (at $3) was lost; in progress operations using this service will wait for recovery to complete"
}

well() {
	"$lndtrace" explain --json "$@" >"$tmp/out"
	holds "$tmp/out" '.[-1].healthy'
}

{ added cn1 10.0.0.9@o2ib && at 00:00:09 cn1 'Lustre: Mounted fs-client'; } >"$tmp/mounted"
{ lost 03:00:00 cn1 10.0.0.1@o2ib && at 05:00:00 cn1 'mlx5_core 0000:3b:00.1 eno1: Link up'; } >"$tmp/lost"
finds '' '.[0].covered == false' --since '2026-03-01 04:00' "$tmp/mounted" "$tmp/lost"
at 03:01:00 cn1 'Lustre: fs-OST0001-osc-ffff9a: Connection restored to 10.0.0.1@o2ib (at 10.0.0.1@o2ib)' |
	well --since '2026-03-01 04:00' "$tmp/mounted" "$tmp/lost" -
at 03:00:00 cn1 'mlx5_core 0000:3b:00.0 ib0: Link down' | finds 'warning link-down' true "$tmp/mounted" -
at 00:00:01 cn1 'mlx5_core 0000:3b:00.1 ib1: Link down' | well "$tmp/mounted" -
printf 'net %18s hops %u gw %32s %s pri 0\n' o2ib2 4294967295 10.0.0.201@o2ib down o2ib2 1 10.0.0.202@o2ib up |
	finds 'error route-down' '.[0] | .peer == "10.0.0.201@o2ib" and .net == "o2ib2"' "$tmp/mounted" -

# A router is known by what the others say of it, and the server behind it is not blamed.
unrouted() {
	at "$1" "$2" "LNetError: route to $3 through $4 has gone from up to down"
}

{ unrouted 03:00:00 cn1 o2ib 10.2.0.201@o2ib2 && unrouted 03:00:09 oss1 o2ib2 10.0.0.201@o2ib; } >"$tmp/sides"
finds 'error route-down' '.[0].peer_count == 2' "$tmp/sides"
{ silent 03:00:00 cn1 10.2.0.201@o2ib2 && silent 03:00:00 oss1 10.0.0.201@o2ib; } | finds 'error path-loss' true "$tmp/sides" -
sed 's/03:00:09/04:00:09/' "$tmp/sides" | finds 'error route-down, error route-down' true
unrouted 03:00:05 cn2 o2ib 10.2.0.202@o2ib2 | finds 'error route-down, error route-down, error route-down' true "$tmp/sides" -
for c in 1 2; do lost 03:00:30 cn$c 10.0.0.1@o2ib; done >"$tmp/behind"
for c in 1 2; do silent 03:00:00 cn$c 10.2.0.201@o2ib2; done |
	finds 'error path-loss' '.[0].at_fault == "10.2.0.201@o2ib2"' "$tmp/behind" -
{
	added rtr 10.0.0.201@o2ib
	added rtr 10.2.0.201@o2ib2
	at 03:00:00 rtr 'LNet: 17:0:(o2iblnd.c:1:f()) Fatal device error for NI 10.0.0.201@o2ib'
} >"$tmp/router"
for c in 1 2; do added cn$c 10.2.0.$c@o2ib2; done |
	finds 'error ni-down' '.[0].summary | test("could go on") | not' "$tmp/router" "$tmp/behind" -
for c in 1 2; do added cn$c 10.0.1.$c@o2ib; done | finds 'error ni-down, warning target-lost' true "$tmp/router" "$tmp/behind" -
{ silent 03:00:00 rtr 10.2.0.1@o2ib2 && added rtr 10.2.0.201@o2ib2 && added oss1 10.0.0.1@o2ib && evicts 03:01:00 oss1 10.2.0.1@o2ib2; } |
	finds 'error path-loss' "$(says 'eviction of 10.2.0.1@o2ib2')"

# A client that loses both of its routers has one incident, which is neither router's.
{ unrouted 03:00:00 cn1 o2ib 10.2.0.201@o2ib2 && unrouted 03:00:40 cn1 o2ib 10.2.0.202@o2ib2; } >"$tmp/both"
one_incident="$(says 'several routers together') and (.[0] | .peer_count == 2 and .at_fault == null)"
finds 'error route-down' "$one_incident" "$tmp/both"
lost 03:01:00 cn1 10.0.0.1@o2ib | finds 'error route-down' "$one_incident" "$tmp/both" -
for r in 1 2; do silent 03:00:00 cn1 10.2.0.20$r@o2ib2; done | finds 'error path-loss' "$one_incident" "$tmp/both" -
silent 03:00:30 cn1 10.2.0.202@o2ib2 | finds 'error path-loss' '.[0].at_fault == null' "$tmp/both" -
rerouted() {
	at "$1" cn1 "LNetError: route to o2ib through $2 has gone from down to up"
}
rerouted 03:05:00 10.2.0.201@o2ib2 | finds 'error route-down' "$one_incident" "$tmp/both" -
for r in 1 2; do rerouted 03:05:00 10.2.0.20$r@o2ib2; done | finds 'warning route-down' "$one_incident" "$tmp/both" -
# Not so if they fall in turn, or if others lose them too.
rerouted 03:00:20 10.2.0.201@o2ib2 | finds 'error route-down, warning route-down' true "$tmp/both" -
sed s/03:00:40/04:00:40/ "$tmp/both" | finds 'error route-down, error route-down' true
sed s/cn1/cn2/ "$tmp/both" | finds 'error route-down, error route-down' '.[0].at_fault != null' "$tmp/both" -

# 0@lo is another node on each host. A client that loses every server is one finding.
{ lost 03:00:00 mds1 0@lo && lost 03:00:00 mds2 0@lo; } | finds 'warning target-lost, warning target-lost' 'all(.at_fault == null)'
{
	added cn1 10.0.1.1@o2ib
	added oss1 10.0.0.1@o2ib
	for s in 1 2 3 4; do lost 03:00:00 cn1 10.0.0.$s@o2ib; done
	evicts 03:02:00 oss1 10.0.1.1@o2ib
} | finds 'error target-lost' "$(says 'eviction of 10.0.1.1@o2ib')"

# A wait is dated from its start, and a start that worked later ends every line of the failed one.
{
	at 03:00:19 cn1 'LNetError: 9:0:(o2iblnd_cb.c:1:kiblnd_check_txs_locked()) Timed out tx: active_txs(WSQ:010), 19 seconds'
	silent 03:00:19 cn1 10.0.0.1@o2ib
} | finds 'error path-loss' '.[0].first | startswith("2026-03-01T03:00:00")' --until '2026-03-01 03:00:10'
{
	at 03:00:00 cn1 'LNetError: 9:0:(o2iblnd.c:1:kiblnd_startup()) ko2iblnd: No matching interfaces'
	at 03:00:00 cn1 'LNetError: 105-4: Error -100 starting up LNI o2ib'
	at 03:01:00 cn1 'LNet: Added LNI 10.0.0.9@o2ib [8/256/0/180]'
} | finds 'warning startup-failed' "$(says 'It started later')"

# A server or a router may lose its clients because they were switched off.
for c in 1 2 3; do silent 03:00:00 big 10.0.1.$c@o2ib; done >"$tmp/rack"
at 01:00:00 big 'Lustre: fs-OST0001: Recovery over after 0:05, of 3 clients 3 recovered and 0 were evicted.' |
	finds 'error path-loss' '.[0].at_fault == null' "$tmp/rack" -
{ added big 10.0.0.201@o2ib && added big 10.2.0.201@o2ib2; } | finds 'error path-loss' '.[0].at_fault == null' "$tmp/rack" -

# A stray port does not answer for a server that all lost. A target may come back at another NID.
{
	at 03:00:00 cn1 'mlx5_core 0000:3b:00.1 eno2: Link down'
	at 03:00:50 cn1 'LNetError: 9:0:(o2iblnd_cb.c:1:kiblnd_check_txs_locked()) Timed out tx: active_txs(WSQ:010), 19 seconds'
	for c in 1 2 3; do silent 03:00:50 cn$c 10.0.0.1@o2ib; done
} | finds 'error path-loss, warning link-down' '.[0].host_count == 3'
at 03:02:00 cn1 'Lustre: fs-OST0001-osc-ffff9a: Connection restored to 10.0.0.2@o2ib (at 10.0.0.2@o2ib)' >"$tmp/moved"
finds 'warning target-lost' "$(says 'It came back')" "$tmp/lost" "$tmp/moved"
sed s/OST0001/OST0002/ "$tmp/moved" | finds 'warning target-lost' "$(says 'It came back') | not" "$tmp/lost" -

# Each target of a server comes back by itself.
restored() {
	at "$1" cn1 "Lustre: fs-$2-osc-ffff9a: Connection restored to 10.0.0.1@o2ib (at 10.0.0.1@o2ib)"
}

still_lost() {
	echo "$(says "last loss of fs-$1 ending") and any(.[0].evidence[]; .text | test(\"to fs-$1 .*was lost\"))"
}

{ lost 03:00:00 cn1 10.0.0.1@o2ib && lost 03:00:05 cn1 10.0.0.1@o2ib | sed s/OST0001/OST0002/g; } >"$tmp/targets"
restored 03:01:00 OST0001 | finds 'warning target-lost' "$(still_lost OST0002) and .[0].count == 2" "$tmp/targets" -
restored 03:01:00 OST0002 | finds 'warning target-lost' "$(still_lost OST0001)" "$tmp/targets" -
restored 03:01:00 OST0001 | finds '' '.[0].covered == false' --since '2026-03-01 04:00' "$tmp/mounted" "$tmp/targets" "$tmp/lost" -
{ restored 03:01:00 OST0002 && restored 03:01:05 OST0001; } >"$tmp/restored"
finds 'warning target-lost' "$(says 'It came back')" "$tmp/targets" "$tmp/restored"
well --since '2026-03-01 04:00' "$tmp/mounted" "$tmp/targets" "$tmp/lost" "$tmp/restored"
at 03:00:10 cn1 'LNet: 10.0.0.1@o2ib rejected: no listener at 987' >"$tmp/refused"
restored 03:01:00 OST0001 | finds 'error no-listener' "$(still_lost OST0002)" "$tmp/targets" "$tmp/refused" -
finds 'warning no-listener' "$(says 'It came back')" "$tmp/targets" "$tmp/refused" "$tmp/restored"

# The kernel's own lines about LNet forbid "healthy", and those about other code do not.
at 03:00:00 cn1 'Kernel panic - not syncing: LBUG' | finds 'error assertion' true "$tmp/mounted" -
at 03:00:00 cn1 'mlx5_0:dump_cqe:286:(pid 0): dump error cqe' | finds 'warning device-warning' true "$tmp/mounted" -
for line in 'watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [kiblnd_sd_00_01:1234]' \
	'INFO: task lnet_discovery:1234 blocked for more than 120 seconds.' \
	'RIP: 0010:kiblnd_cm_callback+0x12/0x100 [ko2iblnd]' 'kiblnd_sd_00_01: page allocation failure: order:4'; do
	at 03:00:00 cn1 "$line" | finds 'warning not-understood' true "$tmp/mounted" -
done
at 03:00:00 cn1 'INFO: task java:1234 blocked for more than 120 seconds.' | cat "$tmp/mounted" - | well

# The tracer's events.
traced() {
	echo '{"format":"lndtrace","version":1}'
	printf '{"time": "2026-03-01T03:00:0%s, "host": "c1", "source": "kernel", "nid": "10.0.0.9@o2ib", "peer": "10.0.0.1@o2ib"}\n' "$@"
}
stall='1Z", "event": "stall", "cause": "lnd", "count": 8'
traced "$stall" '3Z", "event": "completion-error", "cause": "retry-exceeded"' '4Z", "event": "health", "health": 900' \
	'5Z", "event": "route-down", "net": "o2ib1"' '6Z", "event": "stall-end"' | finds 'error path-loss' "$(says 'Routes went down')"
traced "$stall" | finds 'error path-loss' true
traced "$stall" '2Z", "event": "stall-end"' | finds 'warning path-loss' true
traced '1Z", "event": "route-down", "net": "o2ib1"' '2Z", "event": "route-up", "net": "o2ib2"' | finds 'error route-down' true
traced '1Z", "event": "route-down", "net": "o2ib1"' '2Z", "event": "route-up", "net": "o2ib1"' | finds 'warning route-down' true

# At the bound, harmless things give way, and the summary says so.
awk -v hosts=13500 -v lose=cn13499 -f "$site" |
	finds 'error link-down' '.[0].host == "cn13499" and .[-1].harmless_past_limit > 0 and .[-1].serious_past_limit == null'

expect 1 "$lndtrace" explain --html router-link-down.syslog "$tmp/new"
has "$tmp/out" '<details id="band-1" class="bad" open>.*link-down'
has "$tmp/out" 'href="#band-1"'
has "$tmp/out" '&#60;script&#62;worse'
lacks "$tmp/out" '<script>worse|src=|href="[^#]'
