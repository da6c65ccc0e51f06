#!/bin/bash
# A fixed 1,000 seeds, and the drills of bugs found before, under ASan and UBSan.
. tests/lib.sh

sanitized=build/asan/lndtrace
[[ -x $sanitized ]] || skip "there is no $sanitized; run 'make asan-programs'"

expect 0 "$sanitized" soak --seeds 1000 --seed 1 --jobs 1 --json -o build/soak
holds "$tmp/out" '.[-1] | .seeds == 1000 and .failures == 0 and .messages > 100000'
expect 0 "$sanitized" run tests/data/regressions/*.yaml
