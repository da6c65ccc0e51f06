#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What tracing costs for each of the kernel's messages, given LUSTRE. lst pings its own node over
# Soft-RoCE, in a guest whose clock counts instructions, and so includes the tracer's process.
. tests/bench/lib.sh
. tests/interop/messages.sh

depths=(1 8)

if [[ -z ${LAB_GUEST:-} ]]; then
	for depth in "${depths[@]}"; do
		row "always-$depth" "A kernel message, $depth in flight, with default tracing (emulated)" instructions '<= 1.01x'
		row "ops-$depth" "The same with --ops, $depth in flight (emulated)" instructions '<= 1.10x'
	done
	[[ -n ${LUSTRE:-} ]] || { note always-1 'this needs LUSTRE=DIR' && exit; }
fi
export LAB_REPEATS=${LAB_REPEATS:-$BENCH_REPEATS}
BENCH_REPEATS=$LAB_REPEATS
in_lab_with_lustre --icount --memory 2048 --timeout 1500

latency_script='kprobe:lnet_msg_commit { @start[arg0] = nsecs; }
	kprobe:lnet_finalize /@start[arg0]/ { @latency = hist(nsecs - @start[arg0]); delete(@start[arg0]); }'

# Microseconds, messages, ticks of idleness, and context switches.
read_meters() {
	local sent received

	read -r _ _ _ sent received _ </sys/kernel/debug/lnet/stats
	read -r _ _ _ _ idle _ </proc/stat
	switches=$(sed -n 's/^ctxt //p' /proc/stat)
	now=${EPOCHREALTIME/./} messages=$((sent + received))
}

# instructions_a_message DEPTH: over a second, which takes in one report of --ops.
instructions_a_message() {
	local now messages idle switches before

	lst run "pings$1" >/dev/null
	sleep 0.1
	read_meters
	before=("$now" "$messages" "$idle" "$switches")
	sleep 1
	read_meters
	lst stop "pings$1" >/dev/null
	eventually 60 lst_has_stopped "pings$1"
	((idle == before[2])) || fail "the processor was idle, so time is no count of instructions"
	echo "$1 in flight: $(calc "($switches - ${before[3]}) / ($messages - ${before[1]})") context switches a message" >&2
	calc "($now - ${before[0]}) * 1000 / ($messages - ${before[1]})"
}

# measure_watch ID [OPTION]...
measure_watch() {
	watch_messages "$1" "${@:2}"
	for depth in "${depths[@]}"; do
		measure "$1-$depth" lndtrace instructions_a_message "$depth"
	done
	stop_watcher "$1"
}

is_probed() {
	[[ $(grep -c 'lnet_msg_commit\|lnet_finalize' /sys/kernel/debug/kprobes/list) == 2 ]]
}

lnet_start 'o2ib(rail0)'
lst_begin 192.0.2.1@o2ib 192.0.2.1@o2ib
for depth in "${depths[@]}"; do
	lst_add "pings$depth" -1 "$depth" ping
done
for _ in $(rounds); do
	for depth in "${depths[@]}"; do
		untraced=$(instructions_a_message "$depth")
		sample "always-$depth" untraced "$untraced"
		sample "ops-$depth" untraced "$untraced"
	done
	measure_watch always
	measure_watch ops --ops
	holds "$tmp/ops" 'map(select(.name == "latency" and .nid == "192.0.2.1@o2ib").count) | add > 10000'
done

background bpftrace -q -e "$latency_script" >"$tmp/bpftrace"
eventually 600 is_probed
for _ in $(rounds); do
	for depth in "${depths[@]}"; do
		reference "ops-$depth" bpftrace "$(instructions_a_message "$depth")"
	done
done
kill -INT $!
wait $!
has "$tmp/bpftrace" '^@latency'
