#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Each fault in LNet has its effect by Lustre's own account, spares what it is not aimed at, and
# is undone when its processes are killed.
. tests/interop/faults.sh
in_lab_with_lustre --guests 2

peer=192.0.2.2@o2ib other_rail=198.51.100.2@o2ib1 stranger=192.0.2.77@o2ib

# counted PATTERN: the sum of LNet's counters with such names.
counted() {
	lnetctl stats show | awk -v name="^($1):" '$1 ~ name { sum += $2 } END { print sum + 0 }'
}

failures() {
	counted '(local|remote|network)_.*_count'
}

pings() {
	lnetctl ping --timeout 10 "$1" >/dev/null
}

# Lustre 2.17 takes a timeout of 1 for none.
is_unanswered() {
	lnetctl ping --timeout 2 "$1" >"$tmp/ping" 2>&1 || true
	has "$tmp/ping" 'failed to ping'
}

connections() {
	lctl --net o2ib conn_list | grep -c "$peer" || true
}

# clear_with_hits FAULT: end the one that began last, which must have hit something.
clear_with_hits() {
	local injector=$!

	inject 0 --clear
	wait $injector
	has "$tmp/$1.rxe0" '^It hit [1-9]'
}

guards() {
	inject 2 qp-error rxe0
	has "$tmp/out" 'Connections that are open now: [1-9]'
	inject 3 drop rxe9 --for 1s --yes
	has "$tmp/err" 'has no o2ib NI on rxe9/1'
	inject 1 qp-error rxe0 --peer $stranger --yes
	has "$tmp/out" 'hit no connection'
	begin drop rxe0 --peer $stranger --for 10m
	pings $peer
	inject 2 hold-completions rxe1 --for 1s --yes
	has "$tmp/err" 'last healthy rail'
	inject 0 --clear
	expect 1 wait $!
	has "$tmp/drop.rxe0" 'hit no message'
}

an_idle_disconnect_is_clean() {
	local before

	pings $peer
	before=$(failures)
	(($(connections) > 0)) || fail "Lustre lists no connection"
	dmesg -C
	inject 0 disconnect rxe0 --peer $peer --yes
	(($(connections) == 0)) || fail "Lustre still has the connection"
	(($(failures) == before)) || fail "it counted a failure"
	lacks <(dmesg) 'Rx from .* failed'
	lnet_connect $peer
}

# fails_a_message FAULT: which needs one to be in flight at that moment.
fails_a_message() {
	local before

	before=$(failures)
	"$lndtrace" inject "$1" rxe0 --yes --no-verify >/dev/null && (($(failures) > before))
}

busy_connections_fail_messages() {
	background $cycles ping $peer 16 0
	eventually 60 fails_a_message disconnect
	eventually 60 fails_a_message qp-error
	kill $!
	has <(dmesg) "$peer: Async QP event type 1"
	has <(dmesg) "Rx from $peer failed: 5"
	lnet_connect $peer
}

has_received_more() {
	(($(counted recv_count) > $1))
}

a_hold_outlasts_its_connection() {
	local before

	begin hold-completions rxe0 --for 10m
	pings $other_rail
	before=$(counted recv_count)
	timeout 20 lnetctl ping --timeout 2 $peer >/dev/null 2>&1 &
	sleep 2
	! has_received_more "$before" || fail "a reply got through"
	inject 0 disconnect rxe0 --yes
	wait $! || true
	before=$(counted recv_count)
	timeout 20 lnetctl ping --timeout 10 $peer >/dev/null &
	sleep 2
	(($(connections) > 0)) || fail "it did not connect again"
	! has_received_more "$before" || fail "a reply got through on a new connection"
	inject 0 --clear
	wait $!
	has_received_more "$before" || fail "the reply never came"
	eventually 60 grep -q '^It hit 2 connections' "$tmp/hold-completions.rxe0"
}

a_drop_loses_arrivals() {
	local before

	before=$(counted drop_count)
	begin drop rxe0 --for 10m
	is_unanswered $peer
	pings $other_rail
	(($(counted drop_count) > before)) || fail "LNet counted no drop"
	clear_with_hits drop
	pings $peer
}

a_drop_fails_sends_with_its_error() {
	local error before

	for error in remote-dropped local-timeout; do
		before=$(counted "${error/-/_}_count")
		begin drop rxe0 --error $error --peer $peer --for 10m --no-verify
		is_unanswered $peer
		(($(counted "${error/-/_}_count") > before)) || fail "LNet counted no $error"
		clear_with_hits drop
		lnet_connect $peer
	done
}

a_delay_makes_sends_late() {
	local began

	begin delay rxe0 --by 3s --for 10m
	began=$SECONDS
	pings $peer
	((SECONDS - began >= 2)) || fail "the ping was not late"
	rules delay >"$tmp/rules"
	has "$tmp/rules" 'latency 3.* GET [1-9]'
	clear_with_hits delay
}

the_rules_of_others_stay() {
	lctl net_drop_add -s $stranger -d 192.0.2.1@o2ib -r 1
	inject 2 drop rxe0 --peer $stranger --for 1s --yes
	has "$tmp/err" "already has a drop rule from $stranger"
	begin drop rxe0 --for 10m
	lctl net_drop_add -s '*@o2ib' -d 192.0.2.1@o2ib -r 1000000
	inject 0 --clear
	wait $! || true
	(($(rules drop | wc -l) == 2)) || fail "the rules are now: $(rules drop)"
	lctl net_drop_del -a
}

each_ends_after_kill_9() {
	local fault

	for fault in reject drop hold-completions delay; do
		kill_in_mid_fault $fault rxe0
		ends_on_time $fault rxe0
		pings $peer
	done
	nothing_is_left
}

rules_go_with_a_killed_watchdog() {
	local fault

	for fault in drop delay; do
		begin $fault rxe0 --for 10m
		! no_rule_is_left || fail "Lustre lists no rule"
		kill -9 $! "$(pgrep -P $!)"
		eventually 60 no_rule_is_left
	done
	nothing_is_left
}

reject_as() {
	begin reject rxe0 --reason "$1" --for 10m
	"$lndtrace" inject disconnect rxe0 --yes --no-verify >/dev/null || (($? == 1))
}

# is_rejected PATTERN: a stale request is made again until the fault ends.
is_rejected() {
	dmesg -C
	background lnetctl ping --timeout 5 192.0.2.1@o2ib >/dev/null 2>&1
	eventually 60 has_logged "$1"
}

has_logged() {
	[[ $(dmesg) =~ $1 ]]
}

checks=(guards an_idle_disconnect_is_clean busy_connections_fail_messages
	a_hold_outlasts_its_connection a_drop_loses_arrivals a_drop_fails_sends_with_its_error
	a_delay_makes_sends_late the_rules_of_others_stay each_ends_after_kill_9
	rules_go_with_a_killed_watchdog)

check_each() {
	local check

	lnet_connect $peer
	lnet_connect $other_rail
	for check in "${checks[@]}"; do
		echo "${check//_/ }"
		$check
	done
}

start_two_rails
echo 0 >/sys/module/libcfs/parameters/libcfs_console_ratelimit
on_guest 1 check_each

before=$(failures)
while read -r reason words; do
	on_guest 1 reject_as "$reason"
	on_guest 2 is_rejected "$words"
	on_guest 1 clear_with_hits reject
done <<-'END'
	no-resources rejected: o2iblnd no resources
	fatal rejected: o2iblnd fatal error
	max-frags unsupported max frags
	queue-depth unsupported queue depth
	too-early reason 9|too early|tried too early
	stale reconnect \(stale\)
END
on_guest 2 test "$(failures)" -gt "$before"
on_guest 2 lnet_connect 192.0.2.1@o2ib
nothing_is_left
kernel_is_sound
