# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# What tests of the tracer share, on top of tests/lib.sh. A watcher called NAME prints to
# $tmp/NAME, and its messages go to $tmp/NAME.err.
declare -A watchers

# shellcheck disable=SC2154 # tests/lib.sh sets $tmp
is_watching() {
	grep -q 'watching with' "$tmp/$1.err" && return
	kill -0 "${watchers[$1]}" 2>/dev/null || fail "watcher $1 ended: $(<"$tmp/$1.err")"
	return 1
}

# start_watcher NAME COMMAND...
start_watcher() {
	: >"$tmp/$1.err"
	background "${@:2}" >"$tmp/$1" 2>"$tmp/$1.err"
	watchers[$1]=$!
	eventually 300 is_watching "$1"
}

# stop_watcher NAME...: as Ctrl-C does.
stop_watcher() {
	local name

	for name; do
		kill -INT "${watchers[$name]}"
	done
	for name; do
		wait "${watchers[$name]}" || fail "watcher $name exited $?: $(<"$tmp/$name.err")"
	done
}

# saw NAME PATTERN: wait until it has printed that.
saw() {
	eventually 120 grep -qE -- "$2" "$tmp/$1"
}

has_module_btf() {
	[[ -e /sys/kernel/btf/ib_core ]]
}

# without_module_btf COMMAND...: it takes this process's place, and finds only vmlinux's BTF.
without_module_btf() {
	# shellcheck disable=SC2016 # for the inner shell
	exec unshare -m sh -ec 'mkdir -p "$0"; : >"$0/vmlinux"
		mount --bind /sys/kernel/btf/vmlinux "$0/vmlinux"
		mount --rbind "$0" /sys/kernel/btf; exec "$@"' "$tmp/btf" "$@"
}

# with_capabilities +CAP,+CAP COMMAND...: it takes this process's place, as nobody.
with_capabilities() {
	exec setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps "$1" --ambient-caps "$1" "${@:2}"
}

# fire DEVICE PORT CODE COUNT [MARKED]: through ib_dispatch_event(), in a guest.
fire() {
	[[ -e /sys/module/lndtrace_fire ]] || modprobe lndtrace_fire
	echo "$*" >/sys/module/lndtrace_fire/parameters/fire
}

# checks FILE: run each jq filter of the standard input, one a paragraph, as holds does.
# A single jq runs them all, since each start takes long in an emulator.
checks() {
	local filters program failed

	filters=$(cat)
	program=$(awk -v RS= '{ print "(if (try (" $0 "\n) catch false) == true then empty else " NR " end)," }' <<<"$filters")
	failed=$(jq -s "
		def has_all(\$wanted): . as \$event | \$wanted | to_entries | all(\$event[.key] == .value);
		def where(\$wanted): map(select(has_all(\$wanted)));
		def count(\$wanted): where(\$wanted) | length;
		def once(\$wanted): count(\$wanted) == 1;
		def on_port(\$port): map(select(any(.addr, .peer_addr; . // \"\" | endswith(\":\\(\$port)\"))));
		${checks_prelude:-} $program empty" "$1") || fail "cannot check $1"
	[[ -n $failed ]] || return 0
	tail -n 200 "$1"
	fail "in $1, not true:"$'\n'"$(awk -v RS= -v failed=" ${failed//$'\n'/ } " 'index(failed, " " NR " ")' <<<"$filters")"
}
