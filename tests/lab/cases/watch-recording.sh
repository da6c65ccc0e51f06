#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What watch records is whole, and has the right times. LAB_CASES picks some of the cases.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab

has_opened_the_log() {
	[[ $(readlink "/proc/$1"/fd/*) == */dev/kmsg* ]]
}

# The watcher is held from before its hooks are attached until after the fault.
case_a_late_start_keeps_the_logs_times() {
	local before after

	background "$lndtrace" watch --json >"$tmp/late" 2>"$tmp/late.err"
	watchers[late]=$!
	eventually 300 has_opened_the_log $!
	kill -STOP $!
	before=$EPOCHREALTIME
	expect 0 "$lndtrace" inject port-err rxe0 --for 1s --yes
	after=$EPOCHREALTIME
	kill -CONT "${watchers[late]}"
	saw late fault-end
	expect 0 "$lndtrace" inject port-err rxe1 --for 100ms --yes
	stop_watcher late
	checks "$tmp/late" <<END
where({device: "rxe0", fault: "port-err"}) | map(.time | (.[:19] + "Z" | fromdate) + ("0" + .[19:-1] | tonumber)) |
	length == 2 and .[0] > $before and .[1] - .[0] > 0.9 and .[1] < $after

where({device: "rxe1"}) | map(.event) == ["fault-start", "port-err", "port-active", "fault-end"] and . == sort_by(.time)
END
}

case_a_recording_outlasts_standard_output() {
	mkfifo "$tmp/piped"
	background head -n 1 "$tmp/piped" >/dev/null
	start_watcher piped "$lndtrace" watch -e sm-change --count 2 -o "$tmp/piped.jsonl"
	ln -s /dev/full "$tmp/full"
	start_watcher full "$lndtrace" watch -e sm-change --count 2 -o "$tmp/full.jsonl"
	fire rxe0 1 13 1
	saw piped.err 'still recording'
	saw full.err 'still recording'
	fire rxe0 1 13 1
	wait "${watchers[piped]}"
	wait "${watchers[full]}" && fail "a full output was no error"
	has "$tmp/full.err" 'cannot write to standard output: No space'
	holds "$tmp/piped.jsonl" '.[0].events == 2'
	holds "$tmp/full.jsonl" '.[0].events == 2'
}

case_a_ring_tells_what_it_dropped() {
	cp tests/data/compat/recording-v1.jsonl "$tmp/r"
	start_watcher ring "$lndtrace" watch -q -e sm-change --count 500 -o "$tmp/r" \
		--max-size 16KiB --files 2
	fire rxe0 1 13 500
	wait "${watchers[ring]}"
	has "$tmp/ring.err" 'oldest events were dropped with .*/r\.1'
	cmp tests/data/compat/recording-v1.jsonl "$tmp/r.2"
	expect 0 "$lndtrace" show "$tmp/r" "$tmp/r.1"
	has "$tmp/err" "start of the recording is missing: $((500 - $(wc -l <"$tmp/out"))) events"
}

for name in ${LAB_CASES:-$(compgen -A function case_)}; do
	echo "$name"
	"$name"
done
