#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# doctor --self-test on a node whose LNet is busy: it understands that LNet, and leaves it alone.
. tests/interop/lib.sh
in_lab_with_lustre --guests 2

connections() {
	rdma resource show cm_id | grep ko2iblnd
}

try_under_load() {
	lnet_connect 192.0.2.2@o2ib
	lst_begin 192.0.2.1@o2ib 192.0.2.2@o2ib
	lst_add pings -1 4 ping
	lst run pings >/dev/null
	connections >"$tmp/connections"
	dmesg --clear
	expect 0 "$lndtrace" doctor --self-test --json
	connections | diff "$tmp/connections" -
	dmesg >"$tmp/log"
	lacks "$tmp/log" LNet
	lst stop pings >/dev/null
	cat "$tmp/out"
	lacks "$tmp/out" 'guest1|192\.0\.2|rxe0|rail0'
	holds "$tmp/out" 'map(select(.subject | IN(null, "adapter1/1", "lnet", "ko2iblnd", "libcfs")) | select(.check and .answer != "yes").check)
		- ["ack-timeout"] == ["port-events", "lnet-failures", "module-fits", "module-signing", "ipoib-handler"]'
}

remove_device rxe1
lnet_start 'o2ib(rail0)'
lustre_load lnet_selftest
lab-barrier started
on_guest 1 try_under_load
