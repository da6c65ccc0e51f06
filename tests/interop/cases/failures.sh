#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# watch on a client whose gateway stops routing, and whose connection to it breaks. Lustre prints
# no network errors here, as on a stock node, no module has BTF, and rdma_cm lacks the function
# that tells of what connections receive. It prints the records that the unit tests replay.
. tests/interop/lib.sh
. tests/lab/watch.sh
in_lab_with_lustre --guests 2 --memory 2048 # a gateway that starts again takes 1 GiB of buffers

client=192.0.2.1@o2ib gateway=192.0.2.2@o2ib
shim=LD_PRELOAD=$PWD/build/tests/libbpf-shim.so

trap '(( $? == 0 || LAB_GUEST != 1 )) || { cat "$tmp/watch"; dmesg | tail; } >&2' EXIT

lctl() {
	"$LUSTRE/lustre/utils/lctl" "$@"
}

lnet_has_route() {
	grep -qE "^o2ib9 .* $1 $gateway" /sys/kernel/debug/lnet/routes
}

route_is() {
	lnet_has_route "$1" && [[ $(grep '"route-' "$tmp/watch" | tail -n 1) == *"route-$1"* ]]
}

set_check_interval() {
	echo "$1" | tee /sys/module/lnet/parameters/{alive_router_check_interval,router_ping_timeout} >/dev/null
}

start_client() {
	lnet_start 'o2ib(rail0) o2ib1(rail1)' # a node's only NI is never blamed
	echo -neterror >/sys/kernel/debug/lnet/printk
	echo 1 >/sys/module/lnet/parameters/alive_router_check_interval
	start_watcher watch without_module_btf env "$shim" LND_KEEP_RECORDS="$tmp/records" \
		LND_HIDE_FUNCTION=cma_cm_event_handler "$lndtrace" watch --json
	lnet_connect "$gateway"
	lnetctl route add --net o2ib9 --gateway "$gateway" --hop 2
	eventually 60 lnet_has_route up
	sleep 2 # for watch to see it up
}

start_gateway() {
	lnet_load large_router_buffers=256 small_router_buffers=4096
	lnet_start 'o2ib(rail0)'
	set_routing 1
}

# Lustre 2.17 takes some of these intervals to stop routing, and to start.
set_routing() {
	set_check_interval 1
	eventually 60 lnetctl set routing "$1"
}

fail_sends_locally() {
	lctl net_drop_add -s "$client" -d "$gateway" -r 1 -e local_error
	saw watch '"local-failure"'
	lctl net_drop_del -a
}

flap_the_port() {
	fire rxe0 1 10 1
	saw watch '"ni-down"'
	fire rxe0 1 9 1
	lnet_revive "$client"
	saw watch '"ni-up"'
}

masks_are_told_of() {
	local remedy

	echo -neterror >/sys/kernel/debug/lnet/debug
	saw watch '"hook-detached".*"debug-mask"'
	"$lndtrace" doctor --json >"$tmp/doctor" || true
	remedy=$(jq -r 'select(.check == "hooks" and (.detail | test("completion errors"))).fix' "$tmp/doctor")
	$remedy
	saw watch '"blind".*"libcfs_debug_msg"'
}

on_guest 2 start_gateway
on_guest 1 start_client

on_guest 2 set_routing 0
on_guest 1 eventually 60 route_is down
on_guest 2 set_routing 1
on_guest 1 eventually 60 route_is up
on_guest 2 set_check_interval 60
on_guest 1 masks_are_told_of

on_guest 2 tc qdisc add dev rail0 root netem loss 100%
on_guest 1 saw watch '"remote-failure"'
on_guest 1 eventually 60 route_is down
on_guest 2 tc qdisc del dev rail0 root
on_guest 1 eventually 120 route_is up
on_guest 1 fail_sends_locally
on_guest 1 flap_the_port
((LAB_GUEST == 1)) || exit 0

stop_watcher watch
cat "$tmp/watch" "$tmp/records"
dmesg >"$tmp/dmesg"
lacks "$tmp/dmesg" 'Tx -> '
has "$tmp/watch.err" 'cannot see .*cma_cm_event_handler'
checks "$tmp/watch" <<END
map(select(.event | startswith("route-"))) | all(.net == "o2ib9" and .peer == "$gateway") and length >= 4 and
	(to_entries | all(.value.event == ["route-down", "route-up"][.key % 2])) and any(.duration_ns > 0)

count({event: "conn-up", nid: "$client", peer: "$gateway", queue_depth: 8}) > 0

where({nid: "$client", device: "rxe0", port: 1}) | once({event: "ni-down"}) and once({event: "ni-up"})

where({event: "completion-error", op: "send"}) | first
	| has_all({nid: "$client", peer: "$gateway", device: "rxe0", cause: "retry-exceeded", code: 12})

where({event: "health", cause: "remote-failure"}) | first | .peer == "$gateway" and .health >= 900 and .health < 1000

where({event: "health", cause: "local-failure"}) | first | has_all({nid: "$client", device: "rxe0", health: 900})

count({event: "lost"}) == 0
END
