#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Two kernel nodes move 1 MiB at a time through our router, and through the kernel's on the same guest.
. tests/bench/lib.sh
. tests/interop/routed_site.sh

export LAB_REPEATS=${LAB_REPEATS:-$BENCH_REPEATS} LAB_SECONDS=${LAB_SECONDS:-$BENCH_SECONDS}
BENCH_REPEATS=$LAB_REPEATS BENCH_SECONDS=$LAB_SECONDS

declare_rows() {
	row routed_write '1 MiB writes through a router, verbs (emulated)' MiB/s '>= 0.9x'
	row routed_read '1 MiB reads through a router, verbs (emulated)' MiB/s '>= 0.9x'
}

if [[ -z ${LUSTRE:-} ]]; then
	declare_rows
	note routed_write "the target is set against the kernel's router; give LUSTRE=DIR"
	exit
fi
in_lab_with_lustre --guests 3 --memory 768 --timeout 1700

depth=32 # the most that the kernel's LND gets from Soft-RoCE

# bandwidth BATCH R|W: the client's, so that asking for it need not cross the router.
bandwidth() {
	lst run "$1" >/dev/null
	lst stat --bw --delay "$BENCH_SECONDS" --count 1 clients >"$tmp/stat"
	lst stop "$1" >/dev/null
	eventually 60 lst_has_stopped "$1"
	awk -v way="[$2]" '$1 == way { print $3; exit }' "$tmp/stat"
}

add_batches() {
	lst_begin "$kernel_client" "$kernel_server"
	lst_add write -1 8 brw write size=1M
	lst_add read -1 8 brw read size=1M
}

# take_samples SIDE
take_samples() {
	eventually 60 kernel_reaches "$kernel_server"
	[[ -n ${LST_SESSION:-} ]] || add_batches
	measure routed_write "$1" bandwidth write W
	measure routed_read "$1" bandwidth read R
}

site_start peer_credits=$depth concurrent_sends=$((2 * depth))
on_guest 2 our_router_start --quiet --peer-credits $depth
on_guest 1 declare_rows
for _ in $(rounds); do
	for router in "2 the kernel's" '12 lndtrace'; do
		site_route add "${router%% *}"
		on_guest 1 take_samples "${router#* }"
		site_route del "${router%% *}"
	done
done
