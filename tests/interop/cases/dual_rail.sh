#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Two rails on each side: discovery, traffic on both, and the loss of one of ours.
. tests/interop/checks.sh
in_lab_with_lustre --guests 2

our_second=198.51.100.2@o2ib1

we_see_both() {
	we_ping 198.51.100.1@o2ib1 --timeout 60s
	holds "$tmp/out" "[last.nis[].nid] == [\"$kernel_nid\", \"198.51.100.1@o2ib1\"]"
}

# Forget what LU-16184 may cost a first connection; see lnet_connect.
kernel_connects() {
	lnet_connect "$our_nid"
	lnet_connect "$our_second"
	lustre_is_before 2.16 && dmesg | grep 'Timed out tx for' || return 0
	lnetctl net set --all --health 1000
	lnetctl peer set --all --health 1000
	lnetctl stats reset
	dmesg -C
}

kernel_discovers_both() {
	expect 0 lnetctl discover "$our_nid"
	has "$tmp/out" "nid: $our_second"
}

run_both_ways() {
	lst_add "read$1" 8 4 brw read check=full size=64k
	lst_add "write$1" 8 4 brw write check=full size=64k
	lst_run "read$1"
	lst_run "write$1"
	lst_found_no_error
}

# A 64 KiB transfer is 16 packets, so this is many times what pings would make.
# rails_carry ROUND RAIL...
rails_carry() {
	local -A before
	local rail

	for rail in "${@:2}"; do
		before[$rail]=$(packets "$rail")
	done
	run_both_ways "$1"
	for rail in "${@:2}"; do
		(($(packets "$rail") - before[$rail] > 100)) || fail "$rail was idle"
	done
}

# Before 2.16 a net that was idle gets all the traffic until it has caught up (LU-15713).
second_carries_again() {
	if lustre_is_before 2.16; then rails_carry 3 rail1; else rails_carry 3 rail0 rail1; fi
}

# A real loss of the link reaches the kernel only through our push.
set_second_rail() {
	ip link set rail1 "$1"
	serve_saw "\"event\":\"ni-$1\".*$our_second"
}

kernel_holds_second() {
	lnetctl peer show --nid "$our_nid" -v 4 | sed -n "/- *nid: $our_second/,\$p" >"$tmp/peer"
	grep -qE "$1" "$tmp/peer"
}

# Before 2.16 the kernel takes our push, but chooses rails without regard to it (LU-16563).
kernel_shuns_second() {
	if lustre_is_before 2.16; then
		! lnetctl ping --timeout 1 --source 198.51.100.1@o2ib1 "$our_second" >/dev/null 2>&1 ||
			fail "the rail that is down answered"
	fi
	eventually 60 kernel_holds_second 'state: down|health value: [0-9]{1,3}$'
}

on_guest 1 lnet_start 'o2ib(rail0) o2ib1(rail1)'
on_guest 2 we_see_both
on_guest 2 serve_start "$our_nid" "$our_second" --allow "$kernel_nid,198.51.100.1@o2ib1" --lst
on_guest 1 kernel_connects
on_guest 1 kernel_discovers_both
passed "each side learns both rails of the other"

on_guest 1 lst_begin "$kernel_nid" "$our_nid"
on_guest 1 rails_carry 1 rail0 rail1
on_guest 1 kernel_counted_no_error
passed "checked lst traffic takes both rails"

on_guest 2 set_second_rail down
on_guest 1 kernel_shuns_second
on_guest 1 run_both_ways 2
passed "once a rail is lost, the kernel's traffic keeps to the other"

on_guest 2 set_second_rail up
on_guest 1 eventually 120 kernel_holds_second 'health value: 1000'
on_guest 1 second_carries_again
on_guest 2 serve_stop 0
on_guest 2 holds "$tmp/serve" 'last.lst | .dropped + .failed + .corrupt == 0'
passed "the rail is used again once it is back"
