#!/bin/bash
# lndtrace soak: its options, repeatable runs, and the drills of bugs that it once found.
. tests/lib.sh

expect 0 "$lndtrace" soak --seeds 200 --seed 5000 --jobs 3 --json -o "$tmp/none"
holds "$tmp/out" '.[-1] | .seeds == 200 and .failures == 0 and .messages > .operations
	and .operations > 200 and .first_seed == 5000'
[[ -z $(ls "$tmp/none") ]] || fail "a run with no failure wrote a drill"
messages=$(jq .messages "$tmp/out")
expect 0 "$lndtrace" soak --seeds 200 --seed 5000 --jobs 1
has "$tmp/out" "^200 seeds from 5000: 0 failed; .* $messages messages"

expect 0 "$lndtrace" soak --seed 7
has "$tmp/out" '^1 seed from 7: 0 failed'
expect 0 "$lndtrace" soak --time 300ms --jobs 1 --json
holds "$tmp/out" '.[-1] | .duration_ns >= 300000000 and .interrupted == false'

# The same seed gives the same trace, byte for byte, wherever memory happens to lie.
for seed in {1..12}; do
	"$lndtrace" soak --print --seed "$seed" >"$tmp/$seed.yaml"
done
"$lndtrace" run --json "$tmp"/*.yaml >"$tmp/first"
MALLOC_PERTURB_=90 MALLOC_TOP_PAD_=12345 "$lndtrace" run --json "$tmp"/*.yaml >"$tmp/second"
cmp "$tmp/first" "$tmp/second"
holds "$tmp/first" 'map(select(.event == "fault-start")) | length > 12'
! cmp -s "$tmp/1.yaml" "$tmp/2.yaml" || fail "two seeds gave one drill"

# An interrupted run still reports, and leaves no worker behind.
background "$lndtrace" soak --time 10m --jobs 2 --json >"$tmp/stopped"
soak=$!
eventually 60 pgrep -P "$soak" >"$tmp/workers"
kill -TERM "$soak"
wait "$soak"
holds "$tmp/stopped" '.[-1].interrupted'
! kill -0 "$(tail -n 1 "$tmp/workers")" 2>/dev/null || fail "a worker is still running"

background "$lndtrace" soak --seeds 10000000 --jobs 1 >"$tmp/stopped"
soak=$!
eventually 60 pgrep -P "$soak" >"$tmp/workers"
kill -TERM "$soak"
expect 3 wait "$soak"

expect 2 "$lndtrace" soak --seeds 0
has "$tmp/err" --seeds
expect 2 "$lndtrace" soak --time 5
has "$tmp/err" --time
expect 2 "$lndtrace" soak -o "$tmp/first"
has "$tmp/err" 'not a folder'

expect 0 "$lndtrace" run tests/data/regressions/*.yaml

# A failed check, and a crash, are each shrunk to a drill that reproduces it.
expect 0 tests/mutants/run duplicate-delivered closed-connection-dereferenced
has "$tmp/out" 'duplicate-delivered .* as duplicated, in [12][0-9] lines'
has "$tmp/out" 'closed-connection-dereferenced .* as crash, in [12][0-9] lines'
