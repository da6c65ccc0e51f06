#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What the tracer costs, in a guest with two CPUs: events printed without loss beside bpftrace,
# with 4 MiB of buffer each; an idle watch; and traffic with and without it.
. tests/bench/lib.sh
. tests/lab/lib.sh
. tests/lab/watch.sh
. tests/serve.sh

export LAB_REPEATS=${LAB_REPEATS:-$BENCH_REPEATS} LAB_SECONDS=${LAB_SECONDS:-$BENCH_SECONDS}
BENCH_REPEATS=$LAB_REPEATS BENCH_SECONDS=$LAB_SECONDS
in_lab --cpus 2 --memory 2048 --timeout 1200
PATH=$PATH:/usr/sbin

has_lines() {
	[[ $(wc -l <"$1") == "$2" ]]
}

# is_attached PID
is_attached() {
	kill -0 "$1" 2>/dev/null || fail "the tracer ended: $(<"$tmp/rate.err")"
	grep -q ib_dispatch_event /sys/kernel/debug/kprobes/list || grep -q watching "$tmp/rate.err"
}

# sample_event_rates sample|reference SIDE TRACER...: every round in one run, since bpftrace is slow to start.
sample_event_rates() {
	local tracer pacer rate fired lost spent

	: >"$tmp/paced" 2>"$tmp/rate.err"
	taskset -c 1 "${@:3}" >"$tmp/lines" 2>"$tmp/rate.err" &
	tracer=$!
	exec 3<"$tmp/lines"
	eventually 600 is_attached $tracer
	sleep 2
	spent=$(cpu_time_ns $tracer)
	taskset -c 0 build/tests/bench/paced_events "$BENCH_REPEATS" "$BENCH_SECONDS" <&3 >"$tmp/paced" &
	pacer=$!
	sleep $((BENCH_REPEATS * BENCH_SECONDS + 2))
	eventually 300 has_lines "$tmp/paced" "$BENCH_REPEATS"
	sleep 3
	spent=$(($(cpu_time_ns $tracer) - spent))
	kill -TERM $tracer
	wait $tracer $pacer
	read -r fired lost < <(tail -n 1 "$tmp/paced")
	((lost <= 0)) || fail "$2 lost $lost events"
	"$1" watch-reader "$2" "$(calc "$fired * 1e9 / $spent")"
	head -n "$BENCH_REPEATS" "$tmp/paced" | while read -r rate; do
		"$1" watch-events "$2" "$rate"
	done
}

# The most that any tracer could record.
untraced_rate() {
	local started=$EPOCHREALTIME count=65536

	echo "rxe0 1 13 $count 0" >/sys/module/lndtrace_fire/parameters/fire
	calc "$count / ($EPOCHREALTIME - $started)"
}

message_rate() (
	taskset -pc 0 $BASHPID >/dev/null
	bench_figure .ops_per_sec 192.0.2.2@o2ib --nid 192.0.2.1@o2ib --test rate
)

hook_runs() {
	bpftool --json prog list | jq 'map(.run_cnt // 0) | add'
}

row watch-events 'Events a second recorded with no loss (emulated)' /s '>= 5x'
row watch-reader "The same, for each second of the tracer's own CPU (emulated)" /s higher
row watch-idle 'An idle watch (emulated)' '% of a core' '< 0.1'
row watch-traffic 'Small messages with default tracing attached (emulated)' /s '>= 0.99x'

mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
modprobe lndtrace_fire
mkfifo "$tmp/lines"
# With types, bpftrace would want the kernel's headers.
name_at=$(awk '/STRUCT .ib_device. / { inside = 1 } inside && $1 ~ /^.name.$/ { sub(/.*=/, ""); print $0 / 8; exit }' \
	<(bpftool btf dump file /sys/kernel/btf/ib_core && bpftool btf dump file /sys/kernel/btf/vmlinux))
program="kprobe:ib_dispatch_event { printf(\"%llu %s %u %u\\n\", nsecs, str(*arg0 + $name_at),
	*(arg0 + 16) & 0xffffffff, *(arg0 + 8) & 0xffffffff); }"
sample_event_rates sample lndtrace "$lndtrace" watch --json --pin -e sm-change
sample_event_rates reference 'with --no-pin' "$lndtrace" watch --json --no-pin -e sm-change
sample_event_rates sample bpftrace env BPFTRACE_PERF_RB_PAGES=1024 bpftrace -q -B full -e "$program"

for _ in $(rounds); do
	reference watch-events 'raised with no tracer' "$(untraced_rate)"
done

serve_start 192.0.2.2@o2ib --quiet
taskset -apc 1 "$server" >/dev/null
for _ in $(rounds); do
	measure watch-traffic untraced message_rate
	start_watcher default "$lndtrace" watch
	measure watch-traffic lndtrace message_rate
	sleep 1
	measure watch-idle lndtrace cpu_percent "${watchers[default]}" "$BENCH_SECONDS"
	stop_watcher default
done

sysctl -q kernel.bpf_stats_enabled=1
start_watcher default "$lndtrace" watch
before=$(hook_runs)
expect 0 "$lndtrace" bench 192.0.2.2@o2ib --nid 192.0.2.1@o2ib --test put --size 256 --count 5000
note watch-traffic "no hook is on the data path: they ran $(($(hook_runs) - before)) times for a connection that carried 5,000 PUTs"
