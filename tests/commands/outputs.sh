#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# No output destroys or drops data. Name cases as arguments to run only those.
. tests/lib.sh

drill=$PWD/inject/drills/port-err-failover.yaml
long_drill=$PWD/tests/data/outputs/long-recording.yaml
recording=$PWD/tests/data/compat/recording-v1.jsonl

contents() {
	find . -printf '%p %y %l\n' -type f -exec cksum {} \; | sort
}

# refused PATTERN ARGUMENT...: and no file here has changed.
refused() {
	local before

	before=$(contents)
	expect 2 "$lndtrace" "${@:2}"
	has "$tmp/err" "$1"
	[[ $(contents) == "$before" ]] || fail "'${*:2}' changed files: $(contents)"
}

# appending_to FILE COMMAND..., into_head COMMAND...
appending_to() {
	"${@:2}" >>"$1"
}

into_head() {
	"$@" | head -n 1
}

case_junit_is_always_this_runs() {
	expect 0 "$lndtrace" run lid-change --junit report
	echo 'nodes: [' >mistyped.yaml
	expect 2 "$lndtrace" run mistyped.yaml --junit report
	has report 'tests="1" failures="0" errors="1"'
	has report '<error message="mistyped.yaml:[12]: '

	cat >endless.yaml <<-END
		nodes: {a: {nids: [192.0.2.1@o2ib]}, b: {nids: [192.0.2.2@o2ib]}}
		traffic: [{from: a, to: b, rate: 10/s}]
		duration: 10m
	END
	background "$lndtrace" run --on ofi --no-strict-timing lid-change endless.yaml --junit report >shown
	eventually 120 grep -q lid-change shown
	kill -9 $!
	has report 'tests="3" failures="0" errors="1"'
	xmllint --noout report
}

case_junit_spares_other_files() {
	cp "$drill" a.yaml && cp "$drill" b.yaml && cp "$recording" r
	ln -s a.yaml soft && ln a.yaml hard && ln -s new dangling
	refused 'a.yaml is not a JUnit report' run --junit ./*.yaml
	refused 'r is not a JUnit report' run --junit r a.yaml
	for name in a.yaml soft hard; do
		refused 'is an input' run --junit $name a.yaml
		refused 'is an input' run -o $name .
	done
	# shellcheck disable=SC2094 # that is the slip
	refused 'is an input' run --junit a.yaml - <a.yaml
	refused 'is another output' run a.yaml --junit new -o ./new
	refused 'is another output' run a.yaml --junit dangling -o new
	refused 'is another output' run a.yaml --junit r.1 -o r
	refused "not '-'" run a.yaml -o -
}

case_a_refusal_comes_before_any_change() {
	cp "$recording" r && echo mine >notes
	expect 0 "$lndtrace" run "$drill" --junit report
	refused 'not a recording' run "$drill" --junit report -o notes
	refused 'not a recording' run "$drill" --junit new -o notes
	refused 'cannot write absent/x' run "$drill" --junit absent/x -o r
	expect 0 "$lndtrace" run lid-change --junit report
	[[ $(grep -c '<testcase' report) == 2 ]] || fail "not replaced: $(<report)"
	has report lid-change
}

case_standard_output_is_an_output_too() {
	refused 'is the standard output' run "$drill" -o /dev/stdout
	refused 'is the standard output' run "$drill" --junit "$tmp/out"
	refused 'is the standard error' run "$drill" -o /dev/stderr
	cp "$recording" r
	for command in show explain 'export --once' 'top --batch'; do
		# shellcheck disable=SC2086
		expect 2 appending_to r "$lndtrace" $command r
		has "$tmp/err" 'r is the standard output'
		cmp r "$recording"
	done
	for command in explain 'explain --json' show 'show --html' 'top --json'; do
		# shellcheck disable=SC2086
		expect 2 appending_to r "$lndtrace" $command "$recording" r
		# shellcheck disable=SC2086,SC2094
		expect 2 appending_to r "$lndtrace" $command - <r
		cmp r "$recording"
	done
	mkdir modprobe.d && echo 'options ko2iblnd peer_credits=16' | tee first >modprobe.d/a.conf
	expect 2 appending_to modprobe.d/a.conf "$lndtrace" check first modprobe.d
	cmp first modprobe.d/a.conf
	cp "$drill" a.yaml
	expect 2 appending_to a.yaml "$lndtrace" run "$drill" a.yaml
	cmp a.yaml "$drill"
}

case_pipes_and_devices_are_written() {
	mkfifo pipe
	refused 'is another output' run "$drill" -o pipe --junit pipe
	expect 0 "$lndtrace" run "$drill" -o /dev/null --junit /dev/null
	"$lndtrace" run "$drill" --junit /dev/stdout | cat >both
	[[ $(tail -n 1 both) == '</testsuite>' ]] || fail "the report is not last: $(<both)"
	background cp pipe copy
	expect 0 "$lndtrace" run "$drill" -o pipe
	wait $!
	has copy '"fault-end"'
	[[ -p pipe ]] || fail "the pipe was replaced"
}

case_a_textfile_replaces_only_our_metrics() {
	echo 'node_other 1' >other.prom && cp "$recording" r.prom && mkfifo pipe.prom
	refused "not a file of lndtrace's metrics" export --textfile other.prom --from "$recording"
	refused "not a file of lndtrace's metrics" export --textfile pipe.prom --from "$recording"
	refused 'is an input' export --textfile r.prom --from r.prom
	ln -s ours.prom link.prom
	expect 0 "$lndtrace" export --textfile link.prom --from "$recording"
	expect 0 "$lndtrace" export --textfile link.prom --from "$recording"
	has ours.prom '^lndtrace_events_total'
	refused absent export --textfile ours.prom --from absent
}

case_every_earlier_recording_is_kept() {
	for seed in {1..6}; do
		expect 0 "$lndtrace" run "$drill" --seed "$seed" -o r
		((seed > 1)) || cp r first
	done
	cmp first r.5
	has "$tmp/err" 'earlier recording is kept as .*/r\.1'
}

case_a_long_run_is_kept_whole() {
	expect 0 "$lndtrace" run "$long_drill" --stats -o r
	(($(stat -c %s r) > 256 << 20)) || fail "r holds less than a ring does: $(ls -l)"
	head -n 20000 r >start
	has start '"fault-start"'
	[[ $(head -n 1 r | jq .events) == $(($(wc -l <r) - 1)) ]] || fail "events are missing"
}

# The output stalls, so the signal comes in mid-run.
case_what_was_shown_outlives_a_signal() {
	sed 's/count: 1000/count: 20/' "$long_drill" >drill.yaml
	mkfifo pipe
	for signal in KILL HUP; do
		"$lndtrace" run drill.yaml --stats --json -o $signal >pipe &
		exec 3<pipe
		head -c 100000 <&3 >/dev/null
		sleep 0.2
		kill -$signal $!
		grep '^{"time".*}$' <&3 >shown
		wait $! && fail "it passed despite SIG$signal"
		! grep -m 1 -vxFf $signal shown || fail "SIG$signal lost what was shown"
	done
	holds HUP '.[0].events == length - 1'
}

# Nobody reads the pipe, and it is full before the command starts.
case_a_full_pipe_does_not_outlast_sigterm() {
	local pids=() pid status

	mkfifo full input
	exec 3<>full 4<>input
	dd if=/dev/zero of=full bs=4096 count=1024 oflag=nonblock 2>/dev/null || true
	head -n 20 "$recording" >&4
	for command in "top -b -i 100ms --from input" "export --once --from $recording" \
		"run --json $drill" "soak --seeds 1"; do
		# shellcheck disable=SC2086
		background "$lndtrace" $command >full 3>&- 4>&-
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		eventually 60 grep -q pipe_write "/proc/$pid/wchan"
	done
	kill -TERM "${pids[@]}"
	for pid in "${pids[@]}"; do
		eventually 20 test ! -e "/proc/$pid/fd/1"
		status=0
		wait "$pid" || status=$?
		((status == 143)) || fail "one ended with status $status"
	done
}

case_files_outlast_standard_output() {
	sed 's/count: 1000/count: 20/' "$long_drill" >drill.yaml
	expect 0 "$lndtrace" run drill.yaml --stats -o whole
	expect 0 into_head "$lndtrace" run drill.yaml --stats --json -o piped --junit report
	has report 'tests="2" failures="0" errors="0" skipped="0"'
	expect 3 appending_to /dev/full "$lndtrace" run drill.yaml --stats --json -o full
	"$lndtrace" run drill.yaml --stats -o closed >&- 2>/dev/null && fail "it printed to nothing"
	for name in piped full closed; do
		cmp <(tail -n +2 whole) <(tail -n +2 $name)
	done
}

case_a_full_standard_output_is_an_error() {
	while read -ra words; do
		expect 3 appending_to /dev/full "$lndtrace" "${words[@]}"
		[[ $(grep -c 'cannot write to standard output: No space' "$tmp/err") == 1 ]] ||
			fail "${words[*]} said: $(<"$tmp/err")"
	done <<-END
		--help
		--version
		watch --help
		run lid-change
		run lid-change --json
		run --list
		soak --seeds 2
		soak --print
		doctor
		show $recording
		show --html $recording
		explain $recording
		top --batch --from $recording
		export --once --from $recording
		export --listen 127.0.0.1:0 --json --from $recording
	END
}

case_readers_report_what_a_ring_dropped() {
	for part in 1 2 3; do
		jq -c --argjson n $part 'if .format then del(.events) + {began: "2026-01-31T12:00:00Z",
			part: $n, events_before: (($n - 1) * 70)} else . end' "$recording" >draft
		mv draft $part
	done
	for command in show explain 'export --once' 'top --batch'; do
		read -ra words <<<"$lndtrace $command"
		"${words[@]}" 3 1 2 >/dev/null 2>whole || true
		[[ ! -s whole ]] || fail "$command said: $(<whole)"
		"${words[@]}" 3 2 >/dev/null 2>late || true
		has late '2: the start of the recording is missing: 70 events from 2026-01-31T12'
		lacks late '3: '
		cat 1 3 | "${words[@]}" - >/dev/null 2>holed || true
		has holed 'missing between its parts 1 and 3'
	done
	"$lndtrace" explain 2 >verdict 2>/dev/null || true
	has verdict 'Not every file told all'
}

names=("$@")
(($#)) || mapfile -t names < <(compgen -A function case_)
for name in "${names[@]}"; do
	echo "$name"
	mkdir "$tmp/files" && cd "$tmp/files"
	"$name"
	cd / && rm -r "$tmp/files"
done
