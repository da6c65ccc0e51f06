#!/bin/bash
# check against what real Lustre did, as tests/interop/cases/settings.sh and routed.sh stored it.
. tests/lib.sh
. tests/settings/lib.sh
. tests/settings/setups.sh

generate "$tmp"
for setup in "${setups[@]}"; do
	write_setup "$setup" "$tmp/$setup"
done
for answers in tests/data/settings/answers-*.txt; do
	agrees "$tmp" "$(basename "${answers#*-}" .txt)" "$answers"
done
for pings in tests/data/settings/pings-*.txt; do
	verdicts "$tmp" "$(basename "${pings#*-}" .txt)" | diff "$pings" - ||
		fail "$pings (<) and check (>) differ"
done
