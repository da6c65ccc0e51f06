#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The ofi transport on loopback, beside fi_pingpong and UCX over tcp. Every pair's server has
# one core and its client another.
if [[ -z ${BENCH_OWN_NETWORK:-} ]] && unshare -rn true; then
	BENCH_OWN_NETWORK=yes exec unshare -rn "$0"
fi
. tests/bench/lib.sh
. tests/serve.sh

[[ -n ${BENCH_OWN_NETWORK:-} ]] ||
	skip "the peers listen on every address, so this needs a network namespace ('unshare -rn')"
ip link set lo up
mapfile -t cores < <(taskset -pc $$ | sed 's/.*: //' | tr , '\n' |
	awk -F- '{ for (core = $1; core <= $NF; core++) print core }')
((${#cores[@]} > 1)) || skip "this needs two cores"
export UCX_TLS=tcp UCX_NET_DEVICES=lo
# The peers never sleep either.
node=(--on ofi --service 9870 --peer-credits 128 --set spin_us=1000)

on_core() {
	taskset -apc "${cores[$1]}" "$BASHPID" >/dev/null
	"${@:2}"
}

ours() {
	on_core 1 bench_figure "$@" 127.0.0.1@o2ib "${node[@]}"
}

# pair PORT COMMAND...: as a server, and then as its client.
pair() {
	on_core 0 timeout 120 "${@:2}" >/dev/null &
	eventually 30 is_listening "$1"
	(on_core 1 timeout 120 "${@:2}" 127.0.0.1) | tail -n 1
	wait $!
}

# Both tools report half a round trip.
pingpong_us() {
	pair 47592 fi_pingpong -p tcp -e msg -S 256 -I $((BENCH_SECONDS * 40000)) | awk '{ print 2 * $7 }'
}

# ucx AWK_EXPRESSION TEST SIZE ITERATIONS_A_SECOND [OPTION]...
ucx() {
	pair 13337 ucx_perftest -f -v -t "$2" -s "$3" -n $((BENCH_SECONDS * $4)) -w $(($4 / 10)) "${@:5}" |
		awk -F, "{ print $1 }"
}

# Left alone, ucx_perftest never writes its buffer, and so sends one cached page of zeros.
with_real_bytes() {
	UCX_ALLOC_PRIO=heap MALLOC_PERTURB_=85 "$@"
}

row latency '256-byte round trip, ofi' us '<= 1.10x'
row rate '256-byte messages one way, ofi' /s '>= 5x'
row put '1 MiB PUT, ofi' MiB/s '>= 1x'
row get '1 MiB GET, ofi' MiB/s '>= 1x'

serve_start --quiet 127.0.0.1@o2ib "${node[@]}"
taskset -apc "${cores[0]}" "$server" >/dev/null
# shellcheck disable=SC2016 # the dollars are awk's
for _ in $(rounds); do
	measure latency lndtrace ours '.latency_ns.mean / 1000' --test latency
	measure latency fi_pingpong pingpong_us
	reference latency 'ucx_perftest tag_lat' "$(ucx '2 * $4' tag_lat 256 40000)"

	measure rate lndtrace ours .ops_per_sec --test rate
	measure rate 'ucx_perftest tag_bw' ucx '$8' tag_bw 256 100000
	measure rate 'ucx_perftest ucp_am_bw' ucx '$8' ucp_am_bw 256 100000

	measure put lndtrace ours '.bytes_per_sec / 1048576' --test put
	measure get lndtrace ours '.bytes_per_sec / 1048576' --test get
	for test in tag_bw ucp_am_bw; do
		speed=$(with_real_bytes ucx '$6' $test 1048576 2500)
		sample put "ucx_perftest $test" "$speed"
		sample get "ucx_perftest $test" "$speed"
	done
	reference put 'ucp_am_bw from an unwritten buffer' "$(ucx '$6' ucp_am_bw 1048576 2500)"
done
serve_stop 0

# Each thread and each server needs a core to itself.
row threads '256-byte messages on two threads, ofi' /s higher
if ((${#cores[@]} < 4)); then
	note threads "it takes 4 cores, and there are ${#cores[@]}"
	exit
fi
for address in 127.0.0.1 127.0.0.2; do
	serve_start --quiet $address@o2ib "${node[@]}"
done
for _ in $(rounds); do
	measure threads lndtrace bench_figure .ops_per_sec --test rate 127.0.0.{1,2}@o2ib "${node[@]}"
	measure threads 'one thread' bench_figure .ops_per_sec --test rate 127.0.0.1@o2ib "${node[@]}"
done
