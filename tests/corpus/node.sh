# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154,SC2034 # tests/corpus/guest shares its variables
# The steps that scenarios are made of. Every guest runs each, and most act on only one.
. tests/interop/file_system.sh

subnets=(192.0.2 198.51.100) nets=(o2ib o2ib1)
short_timeouts='lnet_transaction_timeout=10 alive_router_check_interval=3 router_ping_timeout=4'
steps=0 undo=() is_spent='' has_lustre='' has_servers=''

together() {
	lab-barrier "step$((++steps))"
}

# at GUEST COMMAND...
at() {
	[[ $LAB_GUEST != "$1" ]] || "${@:2}"
}

# nid GUEST [RAIL]
nid() {
	echo "${subnets[${2:-$rail}]}.$1@${nets[${2:-$rail}]}"
}

# caused KIND GUEST...: the label. The guests are those that one may rightly blame.
caused() {
	local hosts

	printf -v hosts '"guest%s",' "${@:2}"
	[[ $LAB_GUEST != "$client" ]] ||
		echo "{\"kind\": \"$1\", \"at\": [${hosts%,}]}" >>"$out/caused"
}

# must COMMAND..., must_fail COMMAND...: otherwise the label would be untrue, so nothing is stored.
must() {
	"$@" >"$tmp/said" 2>&1 || void "failed: $*"
}

must_fail() {
	! "$@" >"$tmp/said" 2>&1 || void "worked: $*"
}

void() {
	echo "$name, guest $LAB_GUEST: $1: $(tail -n 8 "$tmp/said")" | tee "$out/void" >&2
}

# start NETWORKS [LNET_OPTIONS [KO2IBLND_OPTIONS]]
start() {
	load lnet "networks=\"$1\"" "$short_timeouts ${2:-}"
	[[ $1 != *o2ib* ]] || load ko2iblnd ${3:+"$3"}
	[[ $1 != *tcp* ]] || load ksocklnd
	lnetctl lnet configure --all
}

stop() {
	lnetctl lnet unconfigure
}

# on_rail RAIL: the networks option for it.
on_rail() {
	echo "${nets[$1]}(rail$1)"
}

answers() {
	local said

	said=$(lnetctl ping --timeout 5 "$@" 2>&1) || true
	echo "$said"
	[[ $said == *'primary nid'* && $said != *errno* ]]
}

comes_to_answer() {
	for _ in {1..10}; do
		! answers "$@" || return 0
		sleep 1
	done
	return 1
}

# keep_pinging SECONDS NID...: as a busy client does, it sends more without waiting for answers.
keep_pinging() {
	local end=$((SECONDS + $1)) target

	while ((SECONDS < end)); do
		for target in "${@:2}"; do
			lnetctl ping --timeout 2 "$target" &>/dev/null &
		done
		sleep 1.5
	done
}

# clients COMMAND...: on the client and the third node.
clients() {
	[[ $LAB_GUEST == "$server" ]] || "$@"
}

one_rail() {
	must start "$(on_rail "$rail")"
	together
	clients must answers "$(nid "$server")"
	together
}

two_rails() {
	must start "$(on_rail 0),$(on_rail 1)"
	together
	clients must lnetctl discover "$(nid "$server" 0)"
	clients must answers "$(nid "$server" 0)" "$(nid "$server" 1)"
	together
}

# use_both_rails SECONDS
use_both_rails() {
	together
	clients keep_pinging "$1" "$(nid "$server" 0)" "$(nid "$server" 1)"
	together
}

# routed ROUTER_OPTIONS: the third node routes from the client's rail to the other.
routed() {
	far=$((!rail))
	at "$third" must start "$(on_rail 0),$(on_rail 1)" "$1"
	together
	at "$server" must start "$(on_rail $far)" "routes=\"${nets[rail]} $(nid "$third" $far)\""
	at "$client" must start "$(on_rail "$rail")" "routes=\"${nets[far]} $(nid "$third")\""
	together
}

routed_and_working() {
	routed forwarding=enabled
	at "$client" must comes_to_answer "$(nid "$server" $far)"
	together
}

link_down() {
	ip link set "rail$1" down
	undo+=("ip link set rail$1 up")
}

link_up() {
	ip link set "rail$1" up
}

# fire RAIL EVENT: 8 is a fatal error of the device, 9 an active port and 10 a port error.
fire() {
	echo "rxe$1 1 $2 1" >/sys/module/lndtrace_fire/parameters/fire
	(($2 == 9)) || undo+=("fire $1 9")
}

silence() {
	tc qdisc add dev "rail$1" root netem loss 100%
	undo+=("tc qdisc del dev rail$1 root")
}

remove_address() {
	ip address del "${subnets[$1]}.$LAB_GUEST/24" dev "rail$1"
	undo+=("ip address add ${subnets[$1]}.$LAB_GUEST/24 dev rail$1")
}

# The scenarios that call this share one start.
lustre_nodes() {
	[[ -z $has_lustre ]] || return 0
	has_lustre=yes
	one_rail
	must load_lustre
	together
}

write_file() {
	dd if=/dev/zero of=/run/scratch/file bs=256k count=2 oflag=direct conv=notrunc
}

file_system() {
	lustre_nodes
	[[ -z $has_servers ]] || return 0
	has_servers=yes
	at "$server" must start_servers "$(nid "$server")"
	together
	[[ ! -e $out/void ]] || fail "the servers did not start"
	at "$client" must mount_lustre "$(nid "$server"):/scratch" /run/scratch
	at "$client" must write_file
	together
}

unload() {
	local module

	stop &>/dev/null || true
	for module in ko2iblnd ksocklnd lnet; do
		[[ ! -e /sys/module/$module ]] || eventually 5 rmmod $module 2>/dev/null
	done
}

# Unloading LNet also resets its counters, and the kernel's limit on repeated lines. It can wait for
# minutes on connections that are half made, and then a new boot is sooner.
reset_node() {
	local step deadline=$((SECONDS + 7))

	for step in "${undo[@]}"; do
		$step
	done
	undo=()
	[[ -z $has_lustre ]] || return 0
	# shellcheck disable=SC2046 # a word for each
	kill $(jobs -p) 2>/dev/null || true
	unload &
	while [[ -e /sys/module/lnet ]]; do
		((SECONDS < deadline)) || fail "guest $LAB_GUEST cannot unload LNet after $name: $(dmesg | grep LNet | tail -n 3)"
		sleep 0.2
	done
	: >/etc/modprobe.d/lustre.conf
}
