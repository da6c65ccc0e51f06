#!/bin/bash
# The benchmark runner's arithmetic and verdicts, on cases whose samples are given.
. tests/lib.sh

export BENCH_OUT=$tmp/results
write_case() {
	printf '#!/bin/bash\n. tests/bench/lib.sh\n%s\n' "$2" >"$tmp/$1.sh"
	chmod +x "$tmp/$1.sh"
}

write_case given "
row time 'A time' us '<= 1.10x'
row rate 'A rate' /s '>= 1.5x'
row idle 'A bound' % '< 0.1'
row alone 'No peer' /s '>= 1x'
for value in 30 10 11; do sample time lndtrace \$value; done
measure time slow echo 20
sample time fast 10
reference time fastest 1
note time 'emulated'
for value in 1000000 1400000; do sample rate lndtrace \$value; done
sample rate slow 10
sample rate fast 1000000
sample idle lndtrace \"\$(calc '1 / 40')\"
sample alone lndtrace 5"
expect 0 tests/bench/run --json "$tmp/given.sh"
holds "$tmp/out" '.[1] | .ours.median == 11 and .best_peer == "fast" and .ratio == 1.1'
holds "$tmp/out" '.[2] | .ours.median == 1200000 and .best_peer == "fast"'
holds "$tmp/out" '[.[1:][].verdict] == ["met", "missed", "met", "not measured"]'

expect 0 tests/bench/run --last
has "$tmp/out" '^A rate +1,200,000 /s ±17% +slow: 10 /s +1.2 +>= 1.5x +missed$'
has "$tmp/out" '^- A time: emulated$'
expect 0 tests/bench/run --last --markdown
has "$tmp/out" '^\| A time \| 11 us ±91% \| slow: 20 us<br>fast: 10 us<br>\(fastest: 1 us\) \| 1.1 \|'

write_case twin "row time 'Another time' us lower; sample time lndtrace 99"
expect 0 tests/bench/run --json "$tmp/given.sh" "$tmp/twin.sh"
holds "$tmp/out" '[.[1, -1] | .id, .ours.median] == ["given/time", 11, "twin/time", 99]'

write_case silent "row time 'A time' us lower; measure time lndtrace true"
write_case absent "skip 'no such device'"
expect 1 tests/bench/run "$tmp/silent.sh" "$tmp/absent.sh"
has "$tmp/err" "'' is no number"
has "$tmp/out" 'FAILED: silent exited 1'
has "$tmp/out" 'Skipped absent: no such device'

expect 2 tests/bench/run no-such-case
has "$tmp/err" "there is no case 'no-such-case'"
