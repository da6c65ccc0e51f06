#!/bin/bash
# Logs, snapshots, filters, recordings and metrics carry a NID of any type under the same keys.
. tests/lib.sh

cd "$tmp"
for nid in 2001:db8::1@tcp fe80::4:7@efa1 17@kfi 9@gni2 192.0.2.1@efa; do
	printf 'net:\n    - net type: %s\n      local NI(s):\n        - nid: %s\n          status: down\n' \
		"${nid#*@}" "$nid" >state.yaml
	expect 1 "$lndtrace" explain --json state.yaml
	holds out ".[0].cause == \"ni-down\" and .[0].nid == \"$nid\" and (.[-1].healthy | not)"

	for peer in "$nid" 2001:db8::2@tcp; do
		echo "[ 9.0] LNetError: 9:0:(lib-move.c:1:lnet_handle_recovery_reply()) peer NI ($peer) recovery failed with -110"
	done >log
	expect 0 "$lndtrace" show --json --nid "$nid" log
	holds out "map(.peer) == [\"$nid\"]"

	"$lndtrace" show --json state.yaml log >recording
	expect 0 "$lndtrace" show --nid "*@${nid#*@}" recording
	has out "ni-down +$nid"
	expect 0 "$lndtrace" export --once --from recording
	has out "^lndtrace_ni_up\{.*nid=\"$nid\".*\} 0$"
	expect 0 "$lndtrace" top --json --from recording
	holds out "any(.nid == \"$nid\" and .state == \"down\")"
done
