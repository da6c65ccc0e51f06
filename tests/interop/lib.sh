# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# What tests against Lustre's own LNet share, on top of tests/lab/lib.sh. Both guests run the
# same script, and take turns:
#
#   . tests/interop/lib.sh
#   in_lab_with_lustre --guests 2
#   on_guest 1 lnet_start 'o2ib(rail0)' peer_credits=32
#   on_guest 2 expect 0 "$lndtrace" ping 192.0.2.1@o2ib
. tests/lab/lib.sh

declare -A lustre_modules=(
	[libcfs]='libcfs/libcfs/libcfs.ko lnet/libcfs/libcfs.ko'
	[lnet]=lnet/lnet/lnet.ko
	[ko2iblnd]='lnet/klnds/in-kernel-o2iblnd/ko2iblnd.ko lnet/klnds/o2iblnd/ko2iblnd.ko'
	[ksocklnd]=lnet/klnds/socklnd/ksocklnd.ko
	[lnet_selftest]=lnet/selftest/lnet_selftest.ko
)
turns=0

# lustre_module NAME: its path in the tree.
lustre_module() {
	local path

	for path in ${lustre_modules[$1]}; do
		[[ ! -e $LUSTRE/$path ]] || { echo "$LUSTRE/$path" && return; }
	done
	fail "there is no $1.ko in $LUSTRE; is it a built Lustre tree?"
}

# The kernel release that the modules were built for.
lustre_kernel() {
	local module

	module=$(lustre_module lnet) || exit
	PATH=$PATH:/usr/sbin:/sbin modinfo -F vermagic "$module" | cut -d' ' -f1
}

# The lab's name for that kernel.
lustre_series() {
	lustre_kernel | cut -d. -f1,2
}

lustre_version() {
	sed -n 's/^#define PACKAGE_VERSION "\(.*\)"/\1/p' "$LUSTRE/config.h"
}

# lustre_is_before RELEASE
lustre_is_before() {
	! printf '%s\n' "$1" "$(lustre_version)" | sort -VC
}

# in_lab_with_lustre [OPTION]...: as in_lab, with lnetctl and lst on the path.
in_lab_with_lustre() {
	local series

	[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
	if [[ -z ${LAB_GUEST:-} ]]; then
		LUSTRE=$(realpath "$LUSTRE")
		series=$(lustre_series)
		in_lab --kernel "$series" "$@"
	fi
	# The programs themselves, because libtool's wrappers are slow in an emulator.
	export PATH=$LUSTRE/lnet/utils/.libs:$LUSTRE/lnet/utils:$PATH
	export LD_LIBRARY_PATH=$LUSTRE/lnet/utils/lnetconfig/.libs
}

# on_guest N COMMAND...: run it there, while the other guests wait.
on_guest() {
	[[ $LAB_GUEST != "$1" ]] || "${@:2}"
	lab-barrier "turn$((++turns))"
}

# lustre_load MODULE [PARAMETER=VALUE]...
lustre_load() {
	local module

	module=$(lustre_module "$1")
	[[ -e /sys/module/$1 ]] || insmod "$module" "${@:2}"
}

# lnet_load [PARAMETER=VALUE]...: LNet itself, with no net, and its network errors in dmesg.
# shellcheck disable=SC2120 # few cases give any
lnet_load() {
	modprobe sunrpc
	lustre_load libcfs
	lustre_load lnet "$@"
	echo +neterror >/sys/kernel/debug/lnet/printk
}

# lnet_start 'NET(INTERFACE)...' [KO2IBLND_PARAMETER=VALUE]...
lnet_start() {
	local net interface

	lnet_load
	lustre_load ko2iblnd "${@:2}"
	lnetctl lnet configure
	for net in $1; do
		interface=${net#*(}
		lnetctl net add --net "${net%(*}" --if "${interface%)}" --skip-mr-route-setup
	done
}

# lnet_connect NID: before 2.16, a message that waits for its connection has no deadline yet, so
# ko2iblnd's next look for timeouts, every few seconds, fails it (LU-16184). Try until one is up.
lnet_connect() {
	eventually 60 lnetctl ping "$1" >/dev/null
}

# lnet_revive NID: after a port error, Lustre 2.17.0 leaves the NI down until this (LU-20093).
lnet_revive() {
	lustre_is_before 2.17 || lnetctl net set --nid "$1" --health 1000
}

# Unload ko2iblnd too, so that the next lnet_start can give it other parameters.
lnet_stop() {
	[[ ! -e /sys/module/lnet_selftest ]] || rmmod lnet_selftest
	lnetctl lnet unconfigure
	rmmod ko2iblnd
}

# lst_begin CLIENT_NID SERVER_NID...: a session, with those as the groups "clients" and "servers".
lst_begin() {
	lustre_load lnet_selftest
	export LST_SESSION=$$
	lst new_session --timeout 600 interop >/dev/null
	lst add_group clients "$1" >/dev/null
	lst add_group servers "${@:2}" >/dev/null
}

# lst_add BATCH LOOPS CONCURRENCY TEST...: such as "brw write check=full size=4k". -1 loops for ever.
lst_add() {
	lst add_batch "$1"
	expect 0 lst add_test --batch "$1" --loop "$2" --concurrency "$3" --from clients --to servers "${@:4}"
	has "$tmp/out" 'added successfully'
}

lst_has_stopped() {
	[[ $(lst query "$1") == *'is stopped' ]]
}

# lst_run BATCH: until it has done its loops.
lst_run() {
	lst run "$1" >/dev/null
	eventually 300 lst_has_stopped "$1"
}
