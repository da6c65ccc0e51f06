# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154,SC2034 # tests/corpus/guest shares its variables
# Each scenario starts three nodes, causes its trouble and leaves it in place to be recorded. The
# seed chooses which guest is $client, $server and $third, and the $rail. node.sh has the steps.

# These load Lustre, which holds LNet until the guest ends. They come last, in this order.
with_lustre=(mount-no-server fs-healthy mount-wrong-net fs-evicted fs-link-down)

scenarios() {
	declare -F | sed -n 's/^declare -f scenario_//p'
}

# Nothing is wrong.

scenario_healthy-rails() {
	two_rails
}

scenario_healthy-routed() {
	routed_and_working
}

scenario_healthy-mixed-credits() {
	at "$server" must start "$(on_rail "$rail")" '' peer_credits=8
	clients must start "$(on_rail "$rail")" '' 'peer_credits=32 peer_credits_hiw=16'
	together
	clients must answers "$(nid "$server")"
}

scenario_fs-healthy() {
	file_system
}

# A rail fails.

scenario_link-down() {
	two_rails
	caused link-down "$server"
	at "$server" link_down "$rail"
	use_both_rails 5
}

scenario_link-flap() {
	two_rails
	caused link-flap "$client"
	for _ in 1 2 3; do
		at "$client" link_down "$rail"
		sleep 0.5
		at "$client" link_up "$rail"
		sleep 0.5
	done
	use_both_rails 2
}

scenario_port-error() {
	two_rails
	caused port-error "$client"
	at "$client" fire "$rail" 10
	use_both_rails 2
}

scenario_device-fatal() {
	two_rails
	caused device-fatal "$server"
	at "$server" fire "$rail" 8
	use_both_rails 2
}

scenario_address-removed() {
	two_rails
	caused address-removed "$client"
	at "$client" remove_address "$rail"
	use_both_rails 5
}

scenario_server-silent() {
	one_rail
	caused packets-dropped "$server"
	at "$server" silence "$rail"
	together
	clients keep_pinging 7 "$(nid "$server")"
}

# Two nodes cannot connect.

scenario_server-stopped() {
	one_rail
	caused lnet-stopped "$server"
	at "$server" stop
	together
	clients must_fail answers "$(nid "$server")"
}

scenario_wrong-net() {
	local address=${subnets[rail]}.$server

	caused wrong-net "$client"
	at "$server" must start "o2ib(rail$rail)"
	at "$third" must start "o2ib(rail$rail)"
	at "$client" must start "o2ib7(rail$rail)"
	together
	at "$third" must answers "$address@o2ib"
	at "$client" must_fail answers "$address@o2ib7"
}

scenario_tcp-wrong-net() {
	local address=${subnets[rail]}.$server

	caused wrong-net "$client"
	at "$server" must start "tcp(rail$rail)"
	at "$third" must start "tcp(rail$rail)"
	at "$client" must start "tcp7(rail$rail)"
	together
	at "$third" must answers "$address@tcp"
	at "$client" must_fail answers "$address@tcp7"
}

# mismatch SERVER_OPTIONS CLIENT_OPTIONS: of ko2iblnd. The third node agrees with the server.
mismatch() {
	at "$server" must start "$(on_rail "$rail")" '' "$1"
	at "$third" must start "$(on_rail "$rail")" '' "$1"
	at "$client" must start "$(on_rail "$rail")" '' "$2"
	together
	at "$third" must answers "$(nid "$server")"
	at "$client" must_fail answers "$(nid "$server")"
}

scenario_service-port() {
	caused service-port-differs "$client" "$server"
	mismatch '' service=986
}

scenario_privileged-port() {
	caused unprivileged-port "$client" "$server"
	mismatch require_privileged_port=1 use_privileged_port=0
}

scenario_queue-too-deep() {
	caused credits-beyond-device "$client"
	mismatch '' 'peer_credits=128 peer_credits_hiw=64 concurrent_sends=256'
}

# LNet does not start.

# fails_to_start NETWORKS: on the client, while the others start.
fails_to_start() {
	at "$client" must_fail start "$1"
	[[ $LAB_GUEST == "$client" ]] || must start "$(on_rail "$rail")"
}

scenario_start-no-interface() {
	caused no-such-interface "$client"
	fails_to_start 'o2ib(ib7)'
}

scenario_start-bad-networks() {
	caused networks-mistyped "$client"
	fails_to_start "o2ib(rail$rail"
}

scenario_start-no-driver() {
	caused driver-not-installed "$client"
	fails_to_start "gni(rail$rail)"
}

scenario_start-no-rdma() {
	caused interface-without-rdma "$client"
	at "$client" ip link add plain0 up type dummy
	at "$client" ip address add 203.0.113.200/32 dev plain0
	at "$client" eval "undo+=('ip link del plain0')"
	fails_to_start 'o2ib(plain0)'
}

scenario_start-port-in-use() {
	caused port-988-taken "$client"
	if [[ $LAB_GUEST == "$client" ]]; then
		busybox nc -l -p 988 </dev/null &
		eventually 10 grep -qs ':03DC 0*:0000 0A' /proc/net/tcp{,6}
	fi
	fails_to_start "tcp(rail$rail)"
}

# Routers.

scenario_router-link-down() {
	routed_and_working
	caused link-down "$third"
	at "$third" link_down "$far"
	together
	at "$client" keep_pinging 7 "$(nid "$server" "$far")"
}

scenario_router-stopped() {
	routed_and_working
	caused router-stopped "$third"
	at "$third" stop
	together
	at "$client" keep_pinging 7 "$(nid "$server" "$far")"
}

scenario_router-not-forwarding() {
	caused forwarding-off "$third"
	routed ''
	at "$client" keep_pinging 4 "$(nid "$server" "$far")"
}

scenario_route-missing() {
	caused route-missing "$client"
	at "$client" must start "$(on_rail "$rail")"
	at "$server" must start "$(on_rail $((!rail)))"
	at "$third" must start "$(on_rail 0),$(on_rail 1)" forwarding=enabled
	together
	at "$client" must_fail answers "$(nid "$server" $((!rail)))"
}

# Two faults in a row.

scenario_link-returns-then-server-stops() {
	two_rails
	caused link-down "$client"
	at "$client" link_down "$rail"
	use_both_rails 1
	at "$client" link_up "$rail"
	use_both_rails 2
	caused lnet-stopped "$server"
	at "$server" stop
	use_both_rails 2
}

scenario_port-error-then-link-down() {
	two_rails
	caused port-error "$third"
	at "$third" fire "$rail" 10
	use_both_rails 1
	caused link-down "$server"
	at "$server" link_down $((!rail))
	use_both_rails 4
}

# Lustre above LNet.

scenario_mount-wrong-net() {
	lustre_nodes
	caused mount-names-absent-net "$third"
	at "$third" must_fail mount_lustre "${subnets[rail]}.$server@o2ib7:/scratch" /run/scratch
}

scenario_fs-evicted() {
	file_system
	caused evicted-by-hand "$client" "$server"
	at "$server" must lctl set_param "obdfilter.scratch-OST0000.evict_client=nid:$(nid "$client")"
	together
	at "$client" write_file &>/dev/null || true
	sleep 2
}

scenario_fs-link-down() {
	file_system
	caused link-down "$server"
	at "$server" link_down "$rail"
	together
	at "$client" write_file &>/dev/null &
	sleep 18
	is_spent=yes
}

scenario_mount-no-server() {
	one_rail
	caused lnet-stopped "$server"
	at "$server" stop
	at "$client" load_lustre
	together
	# It would go on trying for minutes.
	at "$client" mount_lustre "$(nid "$server"):/scratch" /run/scratch &>/dev/null &
	sleep 12
	is_spent=yes
}
