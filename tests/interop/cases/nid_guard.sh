#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# On a host whose kernel runs LNet, we refuse its NID and work beside it from a spare address.
. tests/interop/checks.sh
in_lab_with_lustre --guests 2

refuses_the_live_nid() {
	expect 3 "$lndtrace" serve "$kernel_nid" --duration 1s
	has "$tmp/err" "kernel's LNet|kernel LNet"
	has "$tmp/err" 'ip addr'
	expect 3 "$lndtrace" ping "$our_nid" --nid "$kernel_nid"
	has "$tmp/err" 'LNet'
	expect 3 "$lndtrace" ping "$our_nid"
	has "$tmp/err" 'ip addr'
	expect 3 as_nobody "$lndtrace" ping "$our_nid" --nid "$kernel_nid"
	has "$tmp/err" 'LNet'
}

picks_the_spare() {
	ip address add 192.0.2.11/24 dev rail0
	we_ping "$our_nid"
	holds "$tmp/out" 'map(select(.event == "conn-up").nid) == ["192.0.2.11@o2ib"]'
	serve_start 192.0.2.11@o2ib
}

# Borrowing its NID would have closed the kernel's connection.
first_connection_stands() {
	holds "$tmp/serve" "map(select(.peer == \"$kernel_nid\").event) |
		map(select(. == \"conn-up\" or . == \"conn-down\" or . == \"reject\")) == [\"conn-up\"]"
}

on_guest 1 lnet_start 'o2ib(rail0)'
on_guest 2 serve_start "$our_nid"
on_guest 1 kernel_pings "$our_nid"
on_guest 1 refuses_the_live_nid
on_guest 1 picks_the_spare
on_guest 1 kernel_pings "$our_nid"
on_guest 2 first_connection_stands
on_guest 1 kernel_counted_no_error
passed "the kernel's NID is refused, a spare one is picked, and its connection stands"
