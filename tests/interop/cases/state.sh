#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The kernel's state in top, doctor and export: counts against lnetctl's, a gateway that stops
# routing, and a rail that goes silent. Guest 1 is lst's client; 2 its server, and the router.
. tests/interop/lib.sh
in_lab_with_lustre --guests 2

server=192.0.2.2@o2ib
silent=198.51.100.2@o2ib1

# As on a kernel that forbids tracing.
without_bpf() {
	unshare -m sh -ec 'mount -t tmpfs none /sys/kernel/security
		echo "none integrity [confidentiality]" >/sys/kernel/security/lockdown
		exec "$@"' sh "$@"
}

# A line for each NI and peer NI: sent, received, drops, timeouts, other failures and health.
their_counts() {
	{
		lnetctl net show -v 4
		echo
		for primary in "$server" 192.0.2.1@o2ib; do
			lnetctl peer show --nid "$primary" -v 4 2>/dev/null || true
		done
	} | awk '
		/^net:/ { type = "ni" } /^peer:/ { type = "peer" }
		/- +nid:/ { key = type " " $NF; keys[key]; in_health = 0 }
		/health stats:/ { in_health = 1 } /tunables:/ { in_health = 0 }
		/send_count:/ { sent[key] = $NF } /recv_count:/ { received[key] = $NF }
		/drop_count:/ { drops[key] = $NF } /health value:/ { health[key] = $NF }
		in_health && /timeouts?:/ { timeouts[key] += $NF }
		in_health && /^ *(interrupts|dropped|aborted|no route|error):/ { failures[key] += $NF }
		END { for (k in keys) if (k !~ /@lo/)
			print k, sent[k], received[k], drops[k], timeouts[k], failures[k], health[k] }'
	lnetctl stats show | awk '{ n[$1] = $2 } END {
		print "lnet node", n["send_length:"], n["recv_length:"], n["drop_count:"], n["resend_count:"] }'
}

our_counts() {
	"$lndtrace" doctor --snapshot >"$tmp/snapshot"
	"$lndtrace" top --json --from "$tmp/snapshot" | awk '
		function v(key) {
			return match($0, "\"" key "\":[^,}]*") ? substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) : "-"
		}
		/"type":"lnet"/ { print "lnet node", v("sent_bytes"), v("received_bytes"), v("drops"), v("resends") }
		/"sent_messages"/ { print v("type"), v(/"type":"ni"/ ? "nid" : "peer"), v("sent_messages"),
			v("received_messages"), v("drops"), v("timeouts"), v("errors"), v("health") }' | tr -d '"'
}

counts_agree() {
	their_counts | sort >"$tmp/theirs"
	our_counts | sort | diff "$tmp/theirs" - >"$tmp/difference"
}

# Pings may pass between the two readings, so they get several tries.
counts_are_lnetctls() {
	(eventually 30 counts_agree) || fail "$(cat "$tmp/difference")"
	cat "$tmp/theirs"
	for peer in "$server" "$silent" 192.0.2.2@tcp; do
		has "$tmp/theirs" "^peer $peer [1-9][0-9]+ [1-9]"
	done
}

run_some_traffic() {
	lnetctl discover "$server" >/dev/null
	lst_begin 192.0.2.1@o2ib "$server"
	lst_add some 10 8 brw write size=64k
	lst_run some
}

shows_itself_a_router() {
	lnetctl net add --net tcp7 --if spare0 --skip-mr-route-setup
	lnetctl set large_buffers 300
	expect 0 without_bpf "$lndtrace" export --once
	has "$tmp/err" "only LNet's state is known"
	has "$tmp/out" '^lndtrace_forwarding\{host="guest2"\} 1$'
	has "$tmp/out" '^lndtrace_router_buffers\{host="guest2",size="large",partition="0"\} 300$'
	lacks "$tmp/out" '^lndtrace_(stalls|rejects|failovers)_total'
}

route_is() {
	grep -qE "^tcp7 .* $1 " /sys/kernel/debug/lnet/routes
}

route_passes_doctor() {
	lnetctl route add --net tcp7 --gateway "$server"
	eventually 30 route_is up
	expect 0 "$lndtrace" doctor
	has "$tmp/out" '^ok +route +every route is up'
}

route_fails_doctor() {
	eventually 30 route_is down
	expect 0 without_bpf "$lndtrace" top --count 1 --interval 100ms
	has "$tmp/out" "^$server +tcp7 +down +its gateway"
	expect 1 "$lndtrace" doctor
	has "$tmp/out" "^problem +route +the route to tcp7 through $server is down"
	lnetctl route del --net tcp7 --gateway "$server"
}

load_passes_doctor() {
	lst_add load -1 32 brw write size=64k
	lst run load >/dev/null
	expect 0 "$lndtrace" doctor
}

has_failed_a_send() {
	[[ $(lnetctl stats show) != *'resend_count: 0'* ]]
}

silence_shows_at_full_health() {
	local started=$SECONDS

	expect 1 "$lndtrace" doctor
	echo "doctor exited 1 after $((SECONDS - started)) s:" && grep ^problem "$tmp/out"
	has "$tmp/out" "^problem +peer +$silent: [0-9]+ stalled .* on 198.51.100.1@o2ib1"
	# The first table may come before the second reading.
	expect 0 without_bpf "$lndtrace" top --count 2 --interval 1600ms
	grep -A1 ^PEER "$tmp/out" | tail -n 2 | tee "$tmp/worst"
	has "$tmp/worst" "^$silent +[^ ]+ +[0-9]+ stalled .* 1000 "
	eventually 60 has_failed_a_send
}

# lst's own wait for its failed RPCs would take a minute.
stop_load() {
	timeout 2 lst stop load >/dev/null || true
}

modprobe sunrpc
lustre_load libcfs
# Only "configure --all" heeds "forwarding". Told by lnetctl, 2.17 would wait 110 s before it routes.
forwarding=$( ((LAB_GUEST == 2)) && echo enabled || echo disabled)
lustre_load lnet "forwarding=$forwarding" 'networks=o2ib(rail0)' large_router_buffers=256 \
	small_router_buffers=4096 alive_router_check_interval=2
lustre_load ksocklnd
lustre_load ko2iblnd
lnetctl lnet configure --all
lnet_start 'o2ib1(rail1) tcp(rail0)'
lustre_load lnet_selftest
lab-barrier started

on_guest 1 run_some_traffic
on_guest 1 counts_are_lnetctls

on_guest 2 shows_itself_a_router
on_guest 1 route_passes_doctor
on_guest 2 lnetctl set routing 0
on_guest 1 route_fails_doctor

on_guest 1 load_passes_doctor
on_guest 2 tc qdisc add dev rail1 root netem loss 100%
on_guest 1 silence_shows_at_full_health
on_guest 2 tc qdisc del dev rail1 root
on_guest 1 stop_load
on_guest 1 counts_are_lnetctls
