#!/bin/bash
# What version 1 wrote still reads, and the metrics that it gave are still given.
# The files in tests/data/compat are never regenerated: a new version adds its own.
. tests/lib.sh

recording=tests/data/compat/recording-v1.jsonl
expect 0 "$lndtrace" show --json "$recording"
lacks "$tmp/err" .
jq -es --slurpfile old "$recording" \
	'[$old[] | select(.event)] as $old | length == ($old | length)
	and ([., $old] | transpose | all(.[0] + .[1] == .[0]))' "$tmp/out" >/dev/null ||
	fail "an event of $recording was lost or changed"

# Each line is a metric's name, its type and its labels.
expect 0 "$lndtrace" export --once --from "$recording"
awk '$2 == "TYPE" { type = $4 } /^[^#]/ {
	sub(/\} .*/, ""); gsub(/="[^"]*"/, ""); sub(/\{/, " " type " "); print
}' "$tmp/out" | sort -u >"$tmp/metrics"
has tests/data/compat/metrics-v1.txt .
sort tests/data/compat/metrics-v1.txt | comm -23 - "$tmp/metrics" >"$tmp/gone"
lacks "$tmp/gone" .

# Three nodes of Lustre 2.15.8, of which guest1 has lost a link.
bundle=tests/data/compat/bundle-v1.tar.xz
expect 0 "$lndtrace" show --json "$bundle"
lacks "$tmp/err" .
holds "$tmp/out" '(map(.host) | unique) == ["guest1", "guest2", "guest3"]
	and any(.host == "guest1" and .event == "port-err" and .time)
	and any(.host == "guest1" and .event == "ni-down" and .nid == "198.51.100.1@o2ib1")'
expect 1 "$lndtrace" explain --json "$bundle"
holds "$tmp/out" 'any(.severity == "error" and .host == "guest1")'
expect 0 "$lndtrace" check "$bundle"
has "$tmp/out" 'guest\[1-3\]'
