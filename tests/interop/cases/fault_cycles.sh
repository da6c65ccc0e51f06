#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# 200 cycles of each fault in LNet, under traffic, leave no oops, hang, rule or probe behind.
. tests/interop/faults.sh
in_lab_with_lustre --guests 2 --timeout 1800

count=${LND_CYCLES:-200}

# repeat FAULT [VALUE]...
repeat() {
	local began=$SECONDS ran

	ran=$($cycles "$1" rxe0 "$count" "${@:2}")
	echo "$1: $ran cycles, of which $count hit something, in $((SECONDS - began)) s"
}

repeat_each() {
	repeat qp-error
	repeat disconnect
	repeat reject no-resources fatal stale max-frags queue-depth too-early
	repeat hold-completions
	repeat drop '' remote-dropped '' local-timeout '' network-timeout
	repeat delay
	nothing_is_left
}

has_stopped() {
	[[ ! -e /sys/module/ko2iblnd ]]
}

# It would wait for ever on a connection that was still held, or a message that was lost.
stops() {
	local began=$SECONDS

	background lnet_stop
	(eventually 100 has_stopped) || fail "LNet does not stop: $(dmesg | grep LNet | tail -n 20)"
	echo "LNet stopped in $((SECONDS - began)) s"
}

show_state() {
	echo "guest$LAB_GUEST:"
	dmesg | grep -v 'speed is unknown' | tail -n 25
	cat /sys/kernel/debug/lnet/{nis,peers}
}

# The breaks spoil memory regions (flushed-regions, in docs/lustre-drills.md), and a ping whose
# answer takes one waits for this timeout.
lnet_load lnet_transaction_timeout=10
start_two_rails
on_guest 2 background $cycles ping 192.0.2.1@o2ib 2 10
on_guest 1 repeat_each
on_guest 2 kill "${children[@]}"
began=$SECONDS
(eventually 120 lnetctl ping "192.0.2.$((3 - LAB_GUEST))@o2ib" &>/dev/null) || touch "$LAB_SHARED/cut-off"
echo "guest$LAB_GUEST waited $((SECONDS - began)) s for its peer"
lab-barrier connected
[[ ! -e $LAB_SHARED/cut-off ]] || fail "the rail did not come back; $(show_state)"
on_guest 1 rmmod lndtrace_inject

# Lustre 2.15 never frees a connection that closed with a send in flight, and waits for it here.
if ! lustre_is_before 2.17; then
	on_guest 1 stops
	on_guest 2 stops
fi
kernel_is_sound
