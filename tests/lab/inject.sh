# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# What the lab's tests of inject share.
. tests/lab/lib.sh
trap 'echo "FAILED: line $LINENO: $BASH_COMMAND" >&2' ERR

# inject STATUS ARGUMENT...
inject() {
	expect "$1" "$lndtrace" inject "${@:2}"
}

# asyncwatch DEVICE: start ibv_asyncwatch, with its output in $tmp/DEVICE and its id in $!.
asyncwatch() {
	: >"$tmp/$1"
	background ibv_asyncwatch -d "$1" >>"$tmp/$1"
	eventually 120 grep -q 'async event FD' "$tmp/$1"
}

# events FILE: the names that ibv_asyncwatch printed, on one line.
events() {
	local first name _

	while read -r first name _; do
		[[ $first != event_type ]] || printf '%s ' "${name#IBV_EVENT_}"
	done <"$1"
}

# saw DEVICE PATTERN: whether that is all that its watcher has seen.
saw() {
	[[ $(events "$tmp/$1") =~ ^$2\ $ ]]
}

# sees DEVICE PATTERN: wait for that, and start afresh.
sees() {
	(eventually 60 saw "$@") || fail "it saw: $(events "$tmp/$1")"
	: >"$tmp/$1"
}

# begin FAULT TARGET ARGUMENT...: start it in the background, with its id in $!.
begin() {
	local output=$tmp/$1.${2//\//.}

	: >"$output"
	background "$lndtrace" inject "$@" --yes >"$output"
	eventually 120 grep -q fault-start "$output"
}

# logged_ms PATTERN: the time of the last such line of the kernel's log.
logged_ms() {
	local line

	line=$(dmesg | grep -E "lndtrace_inject: $1" | tail -n 1) || return
	[[ $line =~ ^\[\ *([0-9]+)\.([0-9]{3}) ]]
	echo $((BASH_REMATCH[1] * 1000 + 10#${BASH_REMATCH[2]}))
}

# kill_in_mid_fault FAULT DEVICE [ARGUMENT]...: kill -9 inject, with its whole process group.
kill_in_mid_fault() {
	local seconds status

	# On a busy machine the fault may be over before the kill, and is then made longer.
	for seconds in 4 16 64; do
		set -m
		begin "$@" --for "${seconds}s" --force
		set +m
		status=0
		kill -9 -- "-$!" || true
		wait $! 2>/dev/null || status=$?
		((status != 137)) || grep -q fault-end "$tmp/$1.$2" || return 0
	done
	fail "could not kill $1 in mid-fault"
}

# ends_on_time FAULT DEVICE: never early, and late by no more than a stalled guest explains.
ends_on_time() {
	local start end planned

	start=$(logged_ms "injected $1 on $2 ")
	planned=$(dmesg | sed -n "s/.*injected $1 on $2 .* for \([0-9]*\) ms.*/\1/p" | tail -n 1)
	eventually 120 has_ended "$1" "$2" "$start"
	end=$(logged_ms "ended $1 on $2 .*its time is up")
	echo "$1 for $planned ms ended after $((end - start)) ms"
	((end - start > planned * 9 / 10 && end - start < planned + 15000)) || fail "that is not on time"
}

has_ended() {
	local end

	end=$(logged_ms "ended $1 on $2 ") && ((end > $3))
}

nothing_is_active() {
	inject 0 --list
	has "$tmp/out" '^No fault is active'
}

is_listening() {
	[[ $(rdma resource show cm_id) == *"LISTEN"*"$1"* ]]
}

# rping_server ADDRESS: for any number of clients, with its id in $!.
rping_server() {
	background rping -s -P -a "$1" >/dev/null 2>&1
	eventually 120 is_listening "$1"
}
