#!/bin/bash
# A short pass of every fuzz target, from a fixed seed.
. tests/lib.sh

[[ -d build/fuzz/tests/fuzz ]] || skip "the fuzz targets are not built; run 'make fuzz-programs'"
targets=(tests/fuzz/*.c)

JOBS=1 expect 0 tests/fuzz/run --runs 2000
cat "$tmp/out"
(($(grep -cE '^PASS [a-z_0-9]+: [0-9]{4,} inputs' "$tmp/out") == ${#targets[@]})) ||
	fail "not every target ran"
