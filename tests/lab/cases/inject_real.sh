#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Real faults, and their watchdog.
. tests/lab/inject.sh
in_lab_on_both_kernels

has_filter() {
	[[ $(tc filter show dev "$1" ingress) == *drop_arriving* ]]
}

routes() {
	ip -4 route show table all
	ip -6 route show table main
	ip -6 -o address show scope global
	ip neighbour show nud permanent
}

routes_are_back() {
	[[ $(routes | sort) == "$(<"$tmp/routes")" ]]
}

# arrivals PORT COUNT: how many datagrams out of rail0 reach the far end. Nothing listens for them.
arrivals() {
	local before i

	before=$(</sys/class/net/peer0/statistics/rx_packets)
	for ((i = 0; i < $2; i++)); do
		echo >"/dev/udp/192.0.2.99/$1"
	done
	echo $(($(</sys/class/net/peer0/statistics/rx_packets) - before))
}

echo "link-down is real, and the link comes back with its routes"
ip -batch - <<-END
	route add 203.0.113.128/25 via 192.0.2.9 dev rail0
	route add 192.0.2.0/24 dev rail0 proto kernel scope link src 192.0.2.1 table 100
	route add default via 192.0.2.9 dev rail0 table 100
	address add 2001:db8::1/64 dev rail0 nodad
	route add 2001:db8:1::/48 via 2001:db8::9
	route add 192.0.2.99 dev rail0
	neighbour add 192.0.2.99 lladdr 02:00:00:00:00:99 dev rail0
END
routes | sort >"$tmp/routes"
asyncwatch rxe0
begin link-down rxe0 --for 10m
port_is rxe0 DOWN || fail "the port is still up"
inject 2 blackhole rxe0 --for 1s --yes
has "$tmp/err" 'already has a real fault'
kill -INT $!
wait $!
sees rxe0 '.*PORT_ERR .*PORT_ACTIVE.*'
eventually 60 routes_are_back
logged_ms 'ended link-down on rxe0 port 1 .*cleared' >/dev/null

echo "blackhole drops RoCE and nothing else, and --loss a share of it"
(($(arrivals 4791 50) >= 50)) || fail "packets are lost without a fault"
begin blackhole rxe0 --for 10m
(($(arrivals 4791 50) < 10)) || fail "RoCE passed a blackhole"
(($(arrivals 4792 50) >= 50)) || fail "other traffic was dropped"
inject 0 --clear
wait $!
begin blackhole rxe0 --for 10m --loss 25%
passed=$(arrivals 4791 400)
((passed > 240 && passed < 360)) || fail "$passed of 400 packets passed a loss of 25%"
inject 0 --clear
wait $!
[[ $(tc qdisc show dev rail0) != *clsact* ]] || fail "the qdisc was left behind"

echo "A connection waits out a blackhole at the far end"
rping_server 198.51.100.2
server=$!
begin blackhole rxe3 --for 10m
sent=$(packets rail1)
background rping -c -I 198.51.100.1 -a 198.51.100.2 -C 3 -V -v >"$tmp/rping" 2>&1
client=$!
has_sent_again() { (($(packets rail1) > sent + 2)); }
eventually 60 has_sent_again
lacks "$tmp/rping" rdma-ping
inject 0 --clear
wait $client
kill $server
wait $server || true

echo "Removal is refused while the device is held"
inject 2 remove rxe0 --for 1s --yes --force
has "$tmp/err" 'rxe0 is held by ibv_asyncwatch'

echo "After kill -9, each fault ends on time"
kill_in_mid_fault remove rxe9
kill_in_mid_fault link-down rxe0
kill_in_mid_fault blackhole rxe1
ends_on_time remove rxe9
ends_on_time link-down rxe0
ends_on_time blackhole rxe1
eventually 60 port_is rxe9 ACTIVE
eventually 60 port_is rxe0 ACTIVE
! has_filter rail1 || fail "the filter is still there"

echo "It also ends on time when its job's cgroup is killed, as by Slurm or systemd"
mkdir "$tmp"/cgroup{1,2}
mount -t cgroup -o freezer none "$tmp/cgroup1"
mount -t cgroup2 none "$tmp/cgroup2"
mkdir "$tmp"/cgroup{1,2}/job
echo $$ | tee "$tmp"/cgroup{1,2}/job/cgroup.procs >/dev/null
begin link-down rxe0 --for 4s
echo $$ | tee "$tmp"/cgroup{1,2}/cgroup.procs >/dev/null
sort -u "$tmp"/cgroup{1,2}/job/cgroup.procs | xargs -r kill -9
ends_on_time link-down rxe0
eventually 60 port_is rxe0 ACTIVE
umount "$tmp"/cgroup{1,2}

echo "If the watchdog is killed, inject undoes the fault itself"
watchdog_of() {
	"$lndtrace" inject --list --json | sed -n "s/.*\"$1\".*\"watchdog\":\([0-9]*\).*/\1/p"
}
begin remove rxe9 --for 10m 2>"$tmp/said"
[[ ! -e /sys/class/infiniband/rxe9 ]] || fail "rxe9 is still there"
kill -9 "$(watchdog_of rxe9)"
expect 3 wait $!
has "$tmp/said" 'the watchdog died'
port_is rxe9 ACTIVE || fail "rxe9 is not back"

echo "If both are killed, --clear does"
begin link-down rxe0 --for 10m
kill -9 $!
watchdog=$(watchdog_of rxe0)
kill -9 "$watchdog"
eventually 60 test ! -e "/proc/$watchdog/fd/0"
inject 0 --list
has "$tmp/out" 'link-down on rxe0/1: its watchdog is gone'
inject 0 --clear
eventually 60 port_is rxe0 ACTIVE
eventually 60 routes_are_back
nothing_is_active

echo "A blackhole ends even with no process left to end it"
for seconds in 3 12 48; do
	begin blackhole rxe0 --for "${seconds}s"
	# shellcheck disable=SC2046 # it has no child if the fault is over
	kill -9 $! $(pgrep -P $!) || true
	! has_filter rail0 || break
done
passes_again() { (($(arrivals 4791 20) >= 20)); }
eventually 120 passes_again
has_filter rail0 || fail "something took the filter off"
inject 0 --clear
! has_filter rail0 || fail "--clear left the filter"
