# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# For the cases in which both guests run Lustre's LNet, and guest 1 injects faults into it.
. tests/interop/lib.sh
. tests/lab/inject.sh

export cycles=build/tests/programs/fault_cycles

# Without discovery, a message stays on the rail that it was sent to.
start_two_rails() {
	lnet_load lnet_peer_discovery_disabled=1
	lnet_start 'o2ib(rail0) o2ib1(rail1)'
	modprobe lndtrace_inject
	lab-barrier started
}

lctl() {
	local tools=$LUSTRE/lustre/utils

	LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$tools/.libs PATH=$tools/.libs:$tools command lctl "$@"
}

# rules drop|delay: as Lustre lists them.
rules() {
	lctl "net_$1_list" 2>/dev/null | grep -E -- '->.*@o2ib' || true
}

no_rule_is_left() {
	[[ -z $(rules drop)$(rules delay) ]]
}

nothing_is_left() {
	nothing_is_active
	no_rule_is_left || fail "a rule is left: $(rules drop) $(rules delay)"
	lacks /sys/kernel/debug/kprobes/list 'kiblnd_cm_callback|rdma_reject'
}

kernel_is_sound() {
	dmesg >"$tmp/dmesg"
	lacks "$tmp/dmesg" 'BUG|WARNING:|ASSERTION|Call Trace|blocked for more'
}
