#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Our nodes behind the kernel's router, and then kernel nodes behind ours.
. tests/interop/checks.sh
. tests/interop/routed_site.sh
in_lab_with_lustre --guests 3 --memory 768

our_server=198.51.100.13@o2ib1
loops=2 concurrency=4
bytes=$((loops * concurrency * (4096 + 1048576)))
visitor=(--nid 192.0.2.11@o2ib --routes 'o2ib1 1 192.0.2.2@o2ib' --set spin_us=0)

# run_lst SERVER
run_lst() {
	eventually 60 kernel_reaches "$1"
	lst_begin "$kernel_client" "$1"
	lst_add all "$loops" "$concurrency" ping
	for size in 4k 1M; do
		for op in read write; do
			expect 0 lst add_test --batch all --loop "$loops" --concurrency "$concurrency" \
				--from clients --to servers brw "$op" check=full "size=$size"
		done
	done
	lst_run all
	lst_found_no_error
	expect 0 lst end_session
}

# we_reach NID IS_LIBLND
we_reach() {
	we_ping "$1" "${visitor[@]}"
	holds "$tmp/out" "last | .liblnd == $2 and .nis[0].nid == \"$1\" and
		(.paths[0] | .answered and .nis[1] == {nid: \"198.51.100.2@o2ib1\", state: \"up\"})"
}

we_exchange_checked_traffic() {
	expect 0 "$lndtrace" bench "$our_server" "${visitor[@]}" --json --check --test put,get --count 16
	holds "$tmp/out" 'map(select(.test)) | length == 2 and all(.ops == 16)'
}

# path_breaks_at PLACE NID [ARGUMENT]...
path_breaks_at() {
	expect 1 "$lndtrace" ping --json --timeout 4s "${@:2}"
	holds "$tmp/out" "last.paths[0].broken_at == \"$1\""
}

route_is() {
	lnetctl route show -v | grep -q "state: $1"
}

site_start peer_credits=8
on_guest 1 path_breaks_at peer-or-way-back "$kernel_server" "${visitor[@]}"
passed "a server with no route back is found beyond a sound gateway"
site_route add 2
on_guest 3 serve_start "$our_server" --routes 'o2ib 1 198.51.100.2@o2ib1' --allow "$both_nets" --lst \
	--set spin_us=0
on_guest 3 eventually 60 kernel_reaches "$kernel_client"
on_guest 1 we_reach "$kernel_server" false
on_guest 1 we_reach "$our_server" true
passed "our ping crosses the kernel's router, to a kernel and to us"
on_guest 1 run_lst "$our_server"
on_guest 1 we_exchange_checked_traffic
on_guest 3 serve_stop 0
on_guest 3 holds "$tmp/serve" "last | .checked >= 16 and (.lst | .read_bytes == $bytes and
	.written_bytes == $bytes and .dropped + .failed + .corrupt == 0)"
on_guest 3 lacks "$tmp/serve" '"event":"(op-failed|protocol-error|timeout)"'
on_guest 2 expect 0 lnetctl stats show
on_guest 2 has "$tmp/out" 'route_count: [1-9]'
passed "checked traffic of lst and of bench crosses it, $bytes bytes each way from lst"
on_guest 1 path_breaks_at far-side 203.0.113.3@o2ib2 --nid 192.0.2.11@o2ib --routes 'o2ib2 1 192.0.2.2@o2ib'
on_guest 2 path_breaks_at not-router "$kernel_server" --nid 192.0.2.12@o2ib --routes "o2ib1 $kernel_client"
passed "so are a net that the gateway lacks, and a gateway that does not route"

site_route del 2
on_guest 2 our_router_start
site_route add 12
on_guest 1 run_lst "$kernel_server"
on_guest 1 we_ping "$kernel_server" --nid 192.0.2.11@o2ib --routes 'o2ib1 192.0.2.12@o2ib'
on_guest 1 route_is up
on_guest 2 serve_stop 0
on_guest 2 holds "$tmp/serve" "last | .forwarded >= 18 * $loops * $concurrency and .dropped == 0"
passed "two kernels exchange checked traffic through our router"
on_guest 1 eventually 20 route_is down
passed "and leave its route when it withdraws"
on_guest 1 expect 0 lnetctl set routing 1 # as ping advises
