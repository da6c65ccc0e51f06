#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The verbs transport between two guests, beside perftest and, given LUSTRE, the kernel's LND.
# Guest 1 is every pair's client. Ours use spare addresses on the rail that the others use.
. tests/bench/lib.sh
. tests/interop/lib.sh
. tests/serve.sh

export LAB_REPEATS=${LAB_REPEATS:-$BENCH_REPEATS} LAB_SECONDS=${LAB_SECONDS:-$BENCH_SECONDS}
BENCH_REPEATS=$LAB_REPEATS BENCH_SECONDS=$LAB_SECONDS
if [[ -n ${LUSTRE:-} ]]; then
	in_lab_with_lustre --guests 2 --timeout 1700
else
	in_lab --guests 2 --timeout 1700
fi

depth=32 # the most that the kernel's LND gets from Soft-RoCE
on_wire=$((120 + 256))
# Spinning would keep Soft-RoCE off the one processor.
node=(--nid "192.0.2.1$LAB_GUEST@o2ib" --peer-credits "$depth" --set spin_us=0)

ours() {
	on_guest 1 measure "$1" lndtrace bench_figure "${@:2}" 192.0.2.12@o2ib "${node[@]}"
}

perftest_server() {
	background "$@" >/dev/null
	eventually 60 is_listening 18515
}

perftest_client() {
	local value

	if value=$("${@:5}" 192.0.2.2 | awk "/^ *[0-9]/ { print $4 }"); then
		"$1" "$2" "$3" "$value"
	else
		note "${2/#-/put}" "$3 hung or failed once, so it has a sample fewer"
	fi
}

# perftest sample|reference ROW SIDE AWK_EXPRESSION COMMAND...
perftest() {
	# With events, it sometimes waits for ever on Soft-RoCE.
	local command=(timeout $((BENCH_SECONDS * 5 + 10)) "${@:5}" --ib-dev rxe0 --gid-index 1 --CPU-freq)

	on_guest 2 perftest_server "${command[@]}"
	on_guest 1 perftest_client "${@:1:4}" "${command[@]}"
	on_guest 2 wait_for_server
}

wait_for_server() {
	wait $! || true
}

# lst_figure BATCH Rates|Bandwidth R|W: what the server receives or sends while the batch runs.
lst_figure() {
	lst run "$1" >/dev/null
	lst stat --delay "$BENCH_SECONDS" --count 1 servers >"$tmp/stat"
	lst stop "$1" >/dev/null
	awk -v part="$2" -v way="[$3]" '$2 == part { inside = 1 } inside && $1 == way { print $3; exit }' "$tmp/stat"
}

kernel_latency() {
	reference latency 'lst ping, 160 bytes' "$(calc "1e6 / $(lst_figure single Rates R)")"
}

with_lustre() {
	[[ -z ${LUSTRE:-} ]] || on_guest 1 "$@"
}

add_batches() {
	lst_begin 192.0.2.1@o2ib 192.0.2.2@o2ib
	lst_add single -1 1 ping
	lst_add eight -1 8 ping
	lst_add write -1 8 brw write size=1M
	lst_add read -1 8 brw read size=1M
}

declare_rows() {
	row latency '256-byte round trip, verbs (emulated)' us '<= 1.10x'
	row rate 'Small round trips, 8 in flight, verbs (emulated)' /s '>= 1.5x'
	row put '1 MiB PUT, verbs (emulated)' MiB/s '>= 0.95x'
	row get '1 MiB GET, verbs (emulated)' MiB/s '>= 0.95x'
	row idle 'An idle node, verbs (emulated)' '% of a core' '< 0.1'
	[[ -n ${LUSTRE:-} ]] || note rate 'the target is set against the kernel LND; give LUSTRE=DIR'
}

# perftest reports half a round trip, and one row's bandwidth serves the other too.
# shellcheck disable=SC2016 # the dollars are awk's
take_samples() {
	local small=(--size "$on_wire" --iters $((BENCH_SECONDS * 800)))
	local large=(--size 1048576 --iters $((BENCH_SECONDS * 20)) --tx-depth 8)

	ours latency '.latency_ns.mean / 1000' --test latency
	perftest sample latency ib_send_lat '2 * $6' ib_send_lat "${small[@]}"
	perftest sample latency 'ib_send_lat -e' '2 * $6' ib_send_lat -e "${small[@]}"
	with_lustre kernel_latency

	ours rate .ops_per_sec --test latency --size 160 --inflight 8
	with_lustre measure rate 'lst ping' lst_figure eight Rates R
	perftest reference rate 'ib_send_bw -e, one way' '$5 * 1e6' \
		ib_send_bw -e --size 280 --iters $((BENCH_SECONDS * 3000)) --tx-depth 8

	ours put '.bytes_per_sec / 1048576' --test put
	with_lustre measure put 'lst brw write' lst_figure write Bandwidth R
	perftest sample_both - ib_write_bw '$4' ib_write_bw "${large[@]}"
	ours get '.bytes_per_sec / 1048576' --test get
	with_lustre measure get 'lst brw read' lst_figure read Bandwidth W
}

sample_both() {
	sample put "$2" "$3"
	sample get "$2" "$3"
}

hold_a_connection() {
	background "$lndtrace" ping 192.0.2.12@o2ib "${node[@]}" --count 2 --interval 60m >"$tmp/ping"
	eventually 60 grep -q answered "$tmp/ping"
}

ip address add "192.0.2.1$LAB_GUEST/24" dev rail0
if [[ -n ${LUSTRE:-} ]]; then
	lnet_start 'o2ib(rail0)' peer_credits=$depth concurrent_sends=$((2 * depth))
	lustre_load lnet_selftest
fi
on_guest 2 serve_start --quiet "${node[@]}"
on_guest 1 declare_rows
with_lustre add_batches
for _ in $(rounds); do
	take_samples
done
on_guest 1 hold_a_connection
for _ in $(rounds); do
	on_guest 2 measure idle lndtrace cpu_percent "${server:-}" "$BENCH_SECONDS"
done
