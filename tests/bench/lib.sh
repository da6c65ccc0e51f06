# shellcheck shell=bash
# What benchmark cases share, on top of tests/lib.sh. A case declares its rows, then takes
# each side's samples in turn, so that a change in the machine's load hits all sides alike:
#
#	. tests/bench/lib.sh
#	row latency '256-byte round trip' us '<= 1.10x'
#	for _ in $(rounds); do
#		measure latency lndtrace time_ours
#		measure latency fi_pingpong time_theirs
#	done
#
# Rows and samples are lines on standard output, so a script in a guest can give them too.
. tests/lib.sh

# Samples of each side, and the seconds that one should take where the case has the choice.
export BENCH_REPEATS=${BENCH_REPEATS:-3} BENCH_SECONDS=${BENCH_SECONDS:-2}

rounds() {
	seq "$BENCH_REPEATS"
}

bench_line() {
	local IFS=$'\t'

	echo "@bench$IFS$*"
}

# row ID WORK UNIT TARGET. TARGET is a comparison: '<= 1.10x' or '>= 5x' of the best peer's
# median, or '< 100' in UNIT. A row with no target says which is better: 'lower' or 'higher'.
row() {
	[[ $4 =~ ^([\<\>]=?\ [0-9.]+x?|lower|higher)$ ]] || fail "row $1: '$4' is no target"
	bench_line row "$1" "$2" "$3" "$4"
}

bench_value() {
	[[ $4 =~ ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$ ]] || fail "$2, $3: '$4' is no number"
	bench_line "$@"
}

# sample ID SIDE VALUE. The side called lndtrace is ours; every other is a peer.
sample() {
	bench_value sample "$1" "$2" "${3:-}"
}

# reference ID SIDE VALUE: a sample that is shown, but that the target is not judged against.
reference() {
	bench_value reference "$1" "$2" "${3:-}"
}

# measure ID SIDE COMMAND...: a sample whose value the command prints.
measure() {
	local value

	value=$("${@:3}") || fail "$1, $2: '${*:3}' failed"
	sample "$1" "$2" "$value"
}

# note ID TEXT: a remark under the table, such as why a side was not measured.
note() {
	bench_line note "$1" "$2"
}

# calc EXPRESSION: arithmetic with fractions.
calc() {
	awk "BEGIN { printf \"%.9g\n\", $1 }"
}

# bench_figure JQ_FILTER ARGUMENT...: one figure from one test of `lndtrace bench`.
bench_figure() {
	local result

	# In a pipeline, jq would take a guest's one processor while it starts.
	result=$("$lndtrace" bench --json --duration "${BENCH_SECONDS}s" "${@:2}") || return
	jq -e "$1" <<<"$result"
}

# is_listening PORT: on TCP.
is_listening() {
	[[ -n $(ss -Hltn "sport = :$1") ]]
}

cpu_time_ns() {
	cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# cpu_percent PID SECONDS: how much of one core its threads take meanwhile.
cpu_percent() {
	local before

	before=$(cpu_time_ns "$1")
	sleep "$2"
	calc "($(cpu_time_ns "$1") - $before) / $2 / 1e7"
}
