#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Two processes on ofi, in network namespaces joined by two veth rails, under real faults.
. tests/lib.sh
. tests/checked_peers.sh
PATH+=:/usr/sbin:/sbin

if [[ ${1:-} != inside ]]; then
	unshare -rn ip link add type veth 2>"$tmp/err" ||
		skip "cannot make a network namespace with a veth pair: $(cat "$tmp/err")"
	rm -rf "$tmp"
	exec unshare -rn "$0" inside
fi

is_apart() {
	[[ $(readlink "/proc/$1/ns/net") != "$(readlink /proc/self/ns/net)" ]]
}

background unshare -n sleep 900
eventually 60 is_apart $!
at_b=(nsenter -n -t $!)
nets=(192.0.2 198.51.100)
for rail in 0 1; do
	ip link add a$rail type veth peer b$rail netns $!
	ip address add "${nets[rail]}.1/24" dev a$rail
	"${at_b[@]}" ip address add "${nets[rail]}.2/24" dev b$rail
	ip link set a$rail up
	"${at_b[@]}" ip link set b$rail up
done

start() {
	if [[ $1 == a ]]; then peer_start a ofi 65536; else peer_start b ofi 65536 "${at_b[@]}"; fi
}

bytes_on() {
	ip -j -s link show "$1" | jq '.[0].stats64.rx.bytes'
}

has_carried() {
	(($(bytes_on "$1") > $2))
}

both_rails_are_busy() {
	traffic_flows
	eventually 120 has_carried a0 $(($(bytes_on a0) + 2000000))
	eventually 120 has_carried a1 $(($(bytes_on a1) + 2000000))
}

start a
start b
both_rails_are_busy

echo "A stopped peer is no fault: its kernel still answers."
kill -STOP "${pid_of[b]}"
sleep 1.5
kill -CONT "${pid_of[b]}"
traffic_flows
counts_are -eq 0 conn_down failover resend

echo "A link goes down and comes back."
ip link set a0 down
eventually 60 count_is a ni_down -eq 1
eventually 60 count_is b ni_down -eq 1
traffic_flows
ip link set a0 up
both_rails_are_busy

echo "A rail silently drops everything, and then does not."
closed=$(count a conn_down)
ip neighbour replace "${nets[1]}.2" lladdr 02:00:00:00:00:01 dev a1 nud permanent
"${at_b[@]}" ip neighbour replace "${nets[1]}.1" lladdr 02:00:00:00:00:02 dev b1 nud permanent
eventually 60 count_is a conn_down -gt "$closed"
traffic_flows
ip neighbour delete "${nets[1]}.2" dev a1
"${at_b[@]}" ip neighbour delete "${nets[1]}.1" dev b1
both_rails_are_busy
traffic_ends
each_took_effect_once

for victim in b a; do
	echo "$victim is killed, and restarts."
	survivor=${other[$victim]}
	traffic_flows
	restarts=$(count "$survivor" restarted)
	kill -KILL "${pid_of[$victim]}"
	wait "${pid_of[$victim]}" 2>/dev/null || true
	start $victim
	both_rails_are_busy
	traffic_ends
	count_is "$survivor" restarted -gt "$restarts" || fail "$survivor saw no restart"
	counts_are -eq 0 wrong
done
