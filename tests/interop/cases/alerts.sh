#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A client, a router and a server that run only Lustre, under a real Prometheus. A silent rail and a
# router that stops raise their alerts, and the dashboards show them. The scrapes are left in
# build/scrapes, from where xz can pack them into tests/data/scrapes.
. tests/interop/watched.sh
. tests/monitoring/check-panels.sh

router=192.0.2.2@o2ib silent=198.51.100.2@o2ib1 server=192.0.2.3@o2ib2

load_lnet_with() {
	modprobe sunrpc
	lustre_load libcfs
	lustre_load lnet alive_router_check_interval=5 "$@"
}

start_node() {
	case $LAB_GUEST in
	1)
		load_lnet_with
		lnet_start 'o2ib(rail0) o2ib1(rail1)'
		;;
	2)
		# Only --all heeds "forwarding", and Lustre 2.17 is slow to start routing in any other way.
		load_lnet_with forwarding=enabled 'networks=o2ib(rail0)' \
			tiny_router_buffers=512 small_router_buffers=512 large_router_buffers=64
		lustre_load ko2iblnd
		lnetctl lnet configure --all
		lnet_start 'o2ib1(rail1) o2ib2(rail0)'
		has /sys/kernel/debug/lnet/routes 'Routing enabled'
		;;
	3)
		load_lnet_with
		lnet_start 'o2ib2(rail0)'
		;;
	esac
	lustre_load lnet_selftest
}

# add_routes GATEWAY NET...
add_routes() {
	local net

	for net in "${@:2}"; do
		expect 0 lnetctl route add --net "$net" --gateway "$1"
	done
	eventually 30 lnetctl discover "$1" >/dev/null
}

server_answers() {
	lnetctl ping --timeout 3 $server >"$tmp/ping" 2>&1
}

connect() {
	(eventually 20 server_answers) || fail "$(cat "$tmp/ping" /sys/kernel/debug/lnet/routes; dmesg | tail)"
	eventually 30 lnetctl ping $silent >/dev/null
}

# To the router itself on both rails, and through it to the server.
start_traffic() {
	lst_begin 192.0.2.1@o2ib $router $server
	lst_add load -1 4 --distribute 1:2 brw write check=simple size=16k
	lst run load >/dev/null
}

# For the drill dashboard. It comes last, as it holds alerts, and Lustre 2.17.0 can leave the NI down.
inject_a_fault() {
	expect 0 "$lndtrace" inject port-err rxe0 --for 2s --yes --force --no-verify
	lnet_revive 192.0.2.1@o2ib
}

run_guest() {
	in_lab_with_lustre --guests 3
	start_node
	lab-barrier loaded
	on_guest 3 add_routes 192.0.2.2@o2ib2 o2ib o2ib1
	on_guest 1 add_routes $router o2ib2
	# A first connection can take seconds in the lab, which is a stall, so the exporters come after.
	on_guest 1 connect
	export_to_host --ops
	host_checks started
	on_guest 1 start_traffic
	host_checks healthy
	# The runbook advises this on a router that is at work.
	on_guest 2 expect 0 lnetctl set large_buffers 96
	on_guest 2 tc qdisc add dev rail1 root netem loss 100%
	host_checks silent
	on_guest 2 tc qdisc del dev rail1 root
	on_guest 2 lnetctl set routing 0
	host_checks unrouted
	on_guest 1 inject_a_fault
	host_checks injected
}

# soon QUERY: it has a result within a minute.
soon() {
	(eventually 60 value_is "group($1)" 1) || fail "no result for $1"
}

check_healthy() {
	soon "increase(lndtrace_peer_messages_total{host=\"guest1\", peer=\"$silent\"}[1h]) > 100"
	soon 'increase(lndtrace_forwarded_messages_total{host="guest2"}[1h]) > 100'
	soon 'count_over_time((irate(lndtrace_forwarded_messages_total[1m]) > 0)[1m:1s]) > 8'
	no_alert_has_fired
}

check_silent() {
	soon 'ALERTS{alertname="LndtraceStall", suspect="guest2", alertstate="firing"}'
	ask alerts
	holds "$tmp/answer" ".[0].data.alerts | any(.labels.suspect == \"guest2\" and (.annotations.summary | contains(\"$silent\")))"
	soon "lndtrace_peer_health{host=\"guest1\", peer=\"$silent\"} < 1000"
	sleep 3 # for the panels to be looked at then
}

# promtool's tests see this one through its minute of waiting.
check_unrouted() {
	soon 'ALERTS{alertname="LndtraceRouteDown", suspect="guest2"}'
	soon 'count_over_time((lndtrace_route_up{host="guest3"} == 0)[1m:1s]) > 2'
}

check_injected() {
	soon 'count_over_time((lndtrace_recovery_duration_seconds_count{host="guest1", injected="true"} > 0)[1m:1s]) > 2'
	value_is 'max_over_time(ALERTS{alertname=~"LndtraceNIDown|LndtracePortFlapping"}[1h])' '' ||
		fail "the injected fault raised an alert: $(cat "$tmp/answer")"
}

run_host() {
	install_grafana
	watch_lab 3
	at started counts 3 up
	at healthy check_healthy
	at silent check_silent
	at unrouted check_unrouted
	at injected check_injected
	keep_scrapes
	wait "$lab"
	check_panels "$(end_of "$scrapes")"
}

if [[ -n ${LAB_GUEST:-} ]]; then run_guest; else run_host; fi
