#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Ping, discovery, negotiation and restarts, each from both ends.
. tests/interop/checks.sh
in_lab_with_lustre --guests 2

our_ping_is_answered() {
	we_ping "$kernel_nid" "$@"
	holds "$tmp/out" "last | .answered and (.liblnd | not) and .multi_rail and
		.nis == [{nid: \"$kernel_nid\", state: \"up\"}]"
}

kernel_has_no_multi_rail_record() {
	expect 0 lnetctl peer show
	lacks "$tmp/out" 'Multi-Rail: [Tt]rue'
}

kernel_discovers_us() {
	expect 0 lnetctl discover "$our_nid"
	has "$tmp/out" "primary nid: $our_nid"
	has "$tmp/out" 'Multi-Rail: [Tt]rue'
}

bench_declines() {
	expect 1 "$lndtrace" bench --timeout 60s "$kernel_nid"
	has "$tmp/err" 'is a kernel LNet'
}

# The log is cleared, so that only errors nobody asked for remain in it.
kernel_logged() {
	dmesg --read-clear >"$tmp/dmesg"
	has "$tmp/dmesg" "$1"
}

# rejected DIRECTION REASON FILE
rejected() {
	holds "$3" "any(.event == \"reject\" and .direction == \"$1\" and .reason == \"$2\")"
}

# agreed DEPTH FILE
agreed() {
	holds "$2" "map(select(.event == \"conn-up\")) | last.queue_depth == $1"
}

restart_kernel() {
	lnet_stop
	lnet_start 'o2ib(rail0)' "$@"
}

# The kernel hears nothing of it, and keeps its connection.
crash_unheard() {
	tc qdisc add dev rail0 root netem loss 100%
	kill -9 "$server"
	wait "$server" 2>/dev/null || true
	tc qdisc delete dev rail0 root
}

kernel_reaches_us_again() {
	eventually 120 lnetctl ping --timeout 5 "$our_nid" >/dev/null
	kernel_pings "$our_nid"
}

keep_pinging() {
	background "$lndtrace" ping --json --count 1000 --interval 200ms --timeout 5s "$kernel_nid" \
		>"$tmp/pings"
	pinger=$!
	eventually 60 grep -q '"answered":true' "$tmp/pings"
}

is_answered_on_a_new_connection() {
	jq -es 'map(select(.event == "conn-up" or .answered)) |
		(map(select(.event)) | length > 1) and last.answered' "$tmp/pings" >/dev/null
}

on_guest 1 lnet_start 'o2ib(rail0)'
on_guest 2 our_ping_is_answered
on_guest 2 bench_declines
on_guest 1 kernel_has_no_multi_rail_record
passed "our ping is answered, and leaves no multi-rail record"

on_guest 2 our_ping_is_answered --peer-credits 32
on_guest 2 rejected received queue-depth "$tmp/out"
on_guest 2 agreed 8 "$tmp/out"
on_guest 1 kernel_logged 'queue depth too large'
passed "we offer 32, the kernel rejects, and we come up at 8"

on_guest 2 our_ping_is_answered --set version=1
on_guest 2 our_ping_is_answered --set swap_bytes=1,cksum=1
passed "the kernel takes our version 1, our other byte order and our checksums"

on_guest 2 serve_start "$our_nid" --peer-credits 32
on_guest 1 kernel_pings "$our_nid"
on_guest 1 kernel_discovers_us
on_guest 2 agreed 8 "$tmp/serve"
on_guest 1 kernel_counted_no_error
passed "lnetctl pings and discovers us, at its depth of 8"

on_guest 2 serve_stop 0
on_guest 2 serve_start "$our_nid"
on_guest 1 kernel_reaches_us_again
passed "the kernel reaches us after our restart"

on_guest 1 restart_kernel peer_credits=32
on_guest 1 kernel_pings "$our_nid"
on_guest 2 rejected sent queue-depth "$tmp/serve"
on_guest 2 agreed 8 "$tmp/serve"
passed "the kernel restarts and offers 32, we reject, and it comes up at 8"

on_guest 2 crash_unheard
on_guest 2 our_ping_is_answered
on_guest 2 rejected received stale "$tmp/out"
on_guest 2 serve_start "$our_nid"
on_guest 1 kernel_reaches_us_again
passed "after a crash that the kernel did not hear of, it rejects us as stale, and both get through"

on_guest 2 serve_stop 0
on_guest 2 our_ping_is_answered --peer-credits 16
on_guest 2 agreed 16 "$tmp/out"
passed "we offer 16 to its 32, and come up at 16"

on_guest 2 keep_pinging
on_guest 1 restart_kernel
on_guest 2 eventually 120 is_answered_on_a_new_connection
on_guest 2 kill "${pinger:-}"
passed "our pings carry on across the kernel's restart"
