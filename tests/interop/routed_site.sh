# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# A routed site of three guests. Guest 1 is on o2ib, guest 3 on o2ib1, and guest 2 joins them. Each
# runs the kernel's LNet at .1, .2 and .3, and has spare addresses for ours at .11, .12 and .13.
. tests/interop/lib.sh
. tests/serve.sh

export kernel_client=192.0.2.1@o2ib kernel_server=198.51.100.3@o2ib1
export both_nets=192.0.2.0/24@o2ib,198.51.100.0/24@o2ib1

# site_start [KO2IBLND_PARAMETER=VALUE]...: in every guest.
site_start() {
	local nets=('o2ib(rail0)' 'o2ib(rail0),o2ib1(rail1)' 'o2ib1(rail1)') router=()

	ip address add "192.0.2.1$LAB_GUEST/24" dev rail0
	ip address add "198.51.100.1$LAB_GUEST/24" dev rail1
	# From 2.17, routing that lnetctl turns on takes 110 s to start.
	((LAB_GUEST != 2)) || router=(forwarding=enabled)
	lnet_load "networks=${nets[LAB_GUEST - 1]}" small_router_buffers=512 large_router_buffers=64 "${router[@]}"
	lustre_load ko2iblnd "$@"
	lnetctl lnet configure --all
	((LAB_GUEST == 2)) || lustre_load lnet_selftest
	lab-barrier started
}

# site_route add|del HOST: the route of either end's kernel, through the router at .HOST.
site_route() {
	local hop=()

	[[ $1 == del ]] || hop=(--hop 1)
	case $LAB_GUEST in
	1) lnetctl route "$1" --net o2ib1 --gateway "192.0.2.$2@o2ib" "${hop[@]}" ;;
	3) lnetctl route "$1" --net o2ib --gateway "198.51.100.$2@o2ib1" "${hop[@]}" ;;
	esac
	lab-barrier "route$((++turns))"
}

# our_router_start [ARGUMENT]...: in guest 2. Spinning would keep Soft-RoCE off the one processor.
our_router_start() {
	serve_start 192.0.2.12@o2ib 198.51.100.12@o2ib1 --forwarding --allow "$both_nets" \
		--set spin_us=0 "$@"
}

kernel_reaches() {
	lnetctl ping --timeout 5 "$1" 2>&1 | grep -q 'primary nid'
}
