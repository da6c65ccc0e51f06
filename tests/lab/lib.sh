# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# What lab tests share, on top of tests/lib.sh. A test starts:
#
#   . tests/lab/lib.sh
#   in_lab
. tests/lib.sh

# in_lab [OPTION]...: run the rest of this script in the lab, with tests/lab/run's options.
# shellcheck disable=SC2120 # the options are optional
in_lab() {
	[[ -z ${LAB_GUEST:-} ]] || return 0
	rm -rf "$tmp"
	exec tests/lab/run "$@" -- "$0"
}

# on_both_kernels [OPTION]...: run this script on 6.1 and 6.12, or only on $LAB_KERNEL, and return.
on_both_kernels() {
	local kernel

	for kernel in ${LAB_KERNEL:-6.1 6.12}; do
		tests/lab/run --kernel "$kernel" "$@" -- "$0" || exit
	done
}

# in_lab_on_both_kernels [OPTION]...: as in_lab, once on each of those.
# shellcheck disable=SC2120 # the options are optional
in_lab_on_both_kernels() {
	[[ -z ${LAB_GUEST:-} ]] || return 0
	on_both_kernels "$@"
	exit
}

# netdev_of DEVICE: the interface that the lab put it on, even while it is removed.
netdev_of() {
	local device netdev

	while read -r _ _ device _ _ _ netdev; do
		[[ $device != "$1" ]] || { echo "$netdev" && return; }
	done </run/lab-devices
	fail "the lab has no device $1"
}

# packets NETDEV: how many it has sent and received.
packets() {
	local counters=/sys/class/net/$1/statistics

	echo $(($(<"$counters/tx_packets") + $(<"$counters/rx_packets")))
}

# port_is DEVICE ACTIVE|DOWN
port_is() {
	[[ -e /sys/class/infiniband/$1 && $(<"/sys/class/infiniband/$1/ports/1/state") == *": $2" ]]
}

# This blocks, and cannot be killed, while a process holds the device open.
remove_device() {
	rdma link delete "$1"
}

add_device() {
	rdma link add "$1" type rxe netdev "$(netdev_of "$1")"
}

# Fails if anything pins a module.
unload_rdma() {
	local device module

	for device in /sys/class/infiniband/*; do
		[[ ! -e $device ]] || remove_device "${device##*/}"
	done
	for module in lndtrace_fire lndtrace_inject rdma_ucm rdma_cm iw_cm ib_cm rdma_rxe ib_uverbs ib_core; do
		[[ ! -e /sys/module/$module ]] || rmmod "$module" || return
	done
}

load_rdma() {
	modprobe -a rdma_rxe rdma_ucm
	rdma -b /run/lab-devices
}

# as_nobody COMMAND...
as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# ssh_start: let root go from any guest to any other, as guestN, and find lndtrace and this
# shell's paths there. Every guest calls it. The algorithms are those that emulate fastest.
ssh_start() {
	local key=$LAB_SHARED/ssh-key

	[[ $LAB_GUEST != 1 ]] || ssh-keygen -qt ed25519 -N '' -f "$key"
	lab-barrier ssh-key
	mkdir -p /root/.ssh /run/sshd
	mount -t tmpfs -o mode=700 ssh /root/.ssh
	install -m 600 "$key" /root/.ssh/id_ed25519
	cp "$key.pub" /root/.ssh/authorized_keys
	echo "* $(<"$key.pub")" >/root/.ssh/known_hosts
	printf '%s\n' 'KexAlgorithms curve25519-sha256' 'Ciphers chacha20-poly1305@openssh.com' \
		'GSSAPIAuthentication no' 'AddressFamily inet' >/root/.ssh/config
	/usr/sbin/sshd -f /root/.ssh/config -o HostKey=/root/.ssh/id_ed25519 -o StrictModes=no \
		-o AddressFamily=any -o "SetEnv=PATH=${lndtrace%/*}:$PATH LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-}"
	lab-barrier sshd
}
