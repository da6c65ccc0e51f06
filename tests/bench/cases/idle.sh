#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What a node costs while it has a connection and nothing to do. The verbs case has its own row.
. tests/bench/lib.sh
. tests/serve.sh

nid=127.1.$((RANDOM % 256)).$((RANDOM % 254 + 1))@o2ib
node=(--on ofi --service 9870)

row cpu 'An idle node, ofi' '% of a core' '< 0.1'
serve_start "$nid" "${node[@]}"
background "$lndtrace" ping "$nid" "${node[@]}" --count 2 --interval 60m >"$tmp/ping"
eventually 30 grep -q answered "$tmp/ping"
for _ in $(rounds); do
	measure cpu lndtrace cpu_percent "$server" "$BENCH_SECONDS"
done
