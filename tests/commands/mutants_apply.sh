#!/bin/bash
# Every planted bug still fits the source, and one that does not is named.
. tests/lib.sh

expect 0 tests/mutants/run --check
has "$tmp/out" '^[1-9][0-9]+ bugs apply$'

mkdir "$tmp/tree"
cp -r --parents tests/lib.sh tests/mutants lnd-core/src inject/drills "$tmp/tree"
sed -i 's/conn_replay_early/conn_replay/' "$tmp/tree/lnd-core/src/lnd/conn.c"
expect 1 "$tmp/tree/tests/mutants/run" --check early-messages-dropped
has "$tmp/err" 'early-messages-dropped: .* 0 times'
