#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Healthy traffic that overfills both rails is no stall and no alert, for LAB_SATURATION_SECONDS (600).
# With LAB_SERVER_LUSTRE=DIR the server runs that release, so that one run covers two.
. tests/interop/messages.sh
. tests/interop/watched.sh
seconds=${LAB_SATURATION_SECONDS:-600}

# Silence proves something only if Prometheus saw the queues, and that stalls were looked for.
all_was_quiet() {
	counts 2 'group by (host) (lndtrace_stalls_total)'
	counts 1 'group(min_over_time(lndtrace_peer_credits[1h]) < 0)'
	no_alert_has_fired
}

if [[ -z ${LAB_GUEST:-} ]]; then
	watch_lab 2 --timeout $((seconds + 300))
	at started counts 2 up
	at saturated all_was_quiet
	wait "$lab"
	exit
fi
[[ $LAB_GUEST == 1 ]] || LUSTRE=${LAB_SERVER_LUSTRE:-$LUSTRE}
in_lab_with_lustre --guests 2

# Its fewest credits were negative: messages had to queue.
peer_was_overfilled() {
	awk -v nid="$1" '$1 == nid && $9 < 0 { found = 1 } END { exit !found }' /sys/kernel/debug/lnet/peers ||
		fail "no message waited for $1: $(</sys/kernel/debug/lnet/peers)"
}

saturate() {
	local before

	lst_add bulk -1 32 brw read size=256k
	lst_add small -1 64 ping
	lst run bulk >/dev/null
	lst run small >/dev/null
	for ((elapsed = 0; elapsed < seconds; elapsed += 10)); do
		before=$(packets rail0)+$(packets rail1)
		sleep 10
		(($(packets rail0) + $(packets rail1) - (before) > 1000)) || fail "the traffic stopped"
	done
	peer_was_overfilled 192.0.2.2@o2ib
	peer_was_overfilled 198.51.100.2@o2ib1
}

start_on_two_rails
watch_messages events
export_to_host --ops
host_checks started
on_guest 1 saturate
host_checks saturated
stop_watcher events
lacks "$tmp/events" '"stall"|message-walk'
