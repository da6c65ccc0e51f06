# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# Ten set-ups of a client, a router and a server, which are the lab's guests 1, 2 and 3.
roles=(client router server)
setups=(plain tcp-client yaml one-line ip2nets
	no-forwarding no-route-back lacks-net gateway-off-net other-port)

# write_node FOLDER LNET_OPTIONS [KO2IBLND_OPTIONS]
write_node() {
	mkdir -p "$1/modprobe.d"
	printf '%s\n' "options lnet $2 lnet_transaction_timeout=8 lnet_retry_count=0" \
		'options lnet small_router_buffers=256 large_router_buffers=8' \
		"options ko2iblnd ${3:-cksum=0}" >"$1/modprobe.d/lustre.conf"
}

# write_yaml FOLDER NET INTERFACE FAR_NET GATEWAY
write_yaml() {
	write_node "$1" ''
	cat >"$1/lnet.conf" <<-END
		net:
		    - net type: $2
		      local NI(s):
		        - interfaces:
		              0: $3
		route:
		    - net: $4
		      gateway: $5
	END
}

# write_setup NAME FOLDER
write_setup() {
	local client=$2/client router=$2/router server=$2/server guest
	local out='o2ib1 192.0.2.2@o2ib' back='o2ib 198.51.100.2@o2ib1' both='o2ib(rail0),o2ib1(rail1)'

	write_node "$client" "networks=o2ib(rail0) routes=\"$out\""
	write_node "$router" "networks=$both forwarding=enabled"
	write_node "$server" "networks=o2ib1(rail1) routes=\"$back\""
	case $1 in
	tcp-client)
		write_node "$client" 'networks=tcp(rail0) routes="o2ib1 1 192.0.2.2@tcp"'
		write_node "$router" 'networks=tcp(rail0),o2ib1(rail1) forwarding=enabled'
		write_node "$server" 'networks=o2ib1(rail1) routes="tcp 1 198.51.100.2@o2ib1"'
		;;
	yaml)
		write_yaml "$client" o2ib rail0 o2ib1 192.0.2.2@o2ib
		write_yaml "$server" o2ib1 rail1 o2ib 198.51.100.2@o2ib1
		;;
	one-line)
		write_node "$client" "networks=o2ib(rail0) routes=\"$out; $back\"" peer_credits=32
		write_node "$router" "networks=$both routes=\"$out; $back\"" peer_credits=16
		;;
	ip2nets)
		for guest in "$client" "$router" "$server"; do
			write_node "$guest" "routes=\"$out; $back\"\
 ip2nets=\"o2ib(rail0) 192.0.2.[1-2]; o2ib1(rail1) 198.51.100.[2-3]\""
		done
		;;
	no-forwarding) write_node "$router" "networks=$both" ;;
	no-route-back) write_node "$server" 'networks=o2ib1(rail1)' ;;
	lacks-net) write_node "$router" 'networks=o2ib(rail0),o2ib2(rail1) forwarding=enabled' ;;
	gateway-off-net) write_node "$client" 'networks=o2ib(rail0) routes="o2ib1 192.0.2.2@o2ib3"' ;;
	other-port) write_node "$server" "networks=o2ib1(rail1) routes=\"$back\"" service=986 ;;
	esac
	for guest in 1 2 3; do
		printf '%s\n' "rail0 UP 192.0.2.$guest/24" "rail1 UP 198.51.100.$guest/24" \
			>"$2/${roles[guest - 1]}/ip-address"
	done
}

# verdicts FOLDER RELEASE: "SETUP true" or "SETUP false", for whether the client reaches the server.
verdicts() {
	local setup

	for setup in "${setups[@]}"; do
		echo "$setup $("${lndtrace:?}" check --json --lustre "$2" "$1/$setup" |
			jq 'select(.from == "client" and .to == "server").connects')"
	done
}
