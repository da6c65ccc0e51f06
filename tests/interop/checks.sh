# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# For the cases in which guest 1 runs the kernel's LNet and guest 2 runs ours.
. tests/interop/lib.sh
. tests/serve.sh

export kernel_nid=192.0.2.1@o2ib our_nid=192.0.2.2@o2ib

# When either guest fails, both say what they saw.
tell_last_words() {
	if [[ $LAB_GUEST == 1 ]]; then dmesg; else cat "$tmp/serve"; fi 2>&1 | tail -n 25 >&2
}
[[ -z ${LAB_GUEST:-} ]] || trap '(( $? == 0 )) || tell_last_words' EXIT

# kernel_pings NID
kernel_pings() {
	expect 0 lnetctl ping --timeout 60 "$1"
	has "$tmp/out" "^ *- +nid: $1\$"
}

# we_ping ARGUMENT...: leaves the events and the result in $tmp/out.
we_ping() {
	expect 0 "$lndtrace" ping --json --timeout 60s "$@"
}

# Since LNet was started.
kernel_counted_no_error() {
	lnetctl stats show >"$tmp/stats"
	has "$tmp/stats" 'recv_count: [1-9]'
	lacks "$tmp/stats" '(errors|error_count|timeout_count|dropped_count|drop_count|resend_count): [1-9]'
	dmesg >"$tmp/dmesg"
	lacks "$tmp/dmesg" 'LNetError|LustreError'
}

lst_found_no_error() {
	expect 0 lst show_error clients servers
	has "$tmp/out" 'Total 0 error nodes in clients'
	has "$tmp/out" 'Total 0 error nodes in servers'
}

passed() {
	[[ $LAB_GUEST != 1 ]] || echo "ok: $*"
}
