#!/bin/bash
# A drill with 200 agents on this machine, each with a load of its own.
. tests/bench/lib.sh

mkdir "$tmp/files"
cat >"$tmp/drill.yaml" <<END
nodes: {cn: {kind: machine, host: "cn[001-200]"}}
traffic: [{from: cn, op: file, dir: $tmp/files, size: 4KiB, rate: 1/s}]
duration: 5s
expect: [{delivered: ">= 200", failed: 0, corrupt: 0}]
END

row memory "the runner's peak memory, with 200 agents" MiB '< 256'

for _ in $(rounds); do
	background "$lndtrace" run "$tmp/drill.yaml" --launch 'env HOST={host}' --program "$lndtrace" \
		--no-kernel -o "$tmp/recording" >"$tmp/out"
	# time(1) would give the largest of it and its children.
	while now=$(awk '/^VmHWM/ { print $2 }' "/proc/$!/status" 2>/dev/null) && [[ -n $now ]]; do
		kib=$now
		sleep 0.1
	done
	wait $! || fail "$(<"$tmp/out")"
	sample memory lndtrace "$(calc "$kib / 1024")"
done
