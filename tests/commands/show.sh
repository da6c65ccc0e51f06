#!/bin/bash
# show: merging, filters, damaged files and safe output.
. tests/lib.sh
export TZ=UTC

# event SECOND HOST KIND [MORE KEYS]
event() {
	printf '{"time":"2026-01-31T12:00:%02d.000000000Z","host":"%s","event":"%s"%s}\n' \
		"$1" "$2" "$3" "${4:+,$4}"
}

{
	echo '{"format":"lndtrace","version":1,"events":3}'
	event 1 client reject '"nid":"192.0.2.1@o2ib","peer":"192.0.2.2@o2ib","direction":"received","reason":"queue-depth","queue_depth":8,"offered_depth":32'
	event 3 client conn-up '"nid":"192.0.2.1@o2ib","peer":"192.0.2.2@o2ib","queue_depth":8'
	event 5 client port-err '"device":"mlx5_1","port":1,"nid":"198.51.100.1@o2ib1"'
} >"$tmp/client"
{
	event 2 server port-err '"device":"mlx5_0","port":2'
	event 4 server port-active '"device":"mlx5_0","port":2'
} | gzip >"$tmp/server.gz"

# shows SECONDS ARGUMENT...: those are the events that come out, in that order.
shows() {
	expect 0 "$lndtrace" show --json "${@:2}" "$tmp/client" "$tmp/server.gz"
	holds "$tmp/out" "map(.time[18:19]) | join(\"\") == \"$1\""
	lacks "$tmp/err" .
}

shows 12345
shows 245 --event 'port-*'
shows 24 --device mlx5_0:2
shows 13 --nid '192.0.2.[2-9]@o2ib'
shows 5 --nid '*@o2ib1' --exclude conn-up,reject
shows 135 --host 'cl*'
shows 23 --since '2026-01-31 12:00:01.5' --until 2026-01-31T13:00:04+01:00

expect 0 "$lndtrace" show - <"$tmp/client"
has "$tmp/out" '^2026-01-31 12:00:03.000000  client  conn-up .* queue depth 32 over 8, retried, up at 8$'
expect 0 "$lndtrace" show --relative "$tmp/client"
has "$tmp/out" '^ +4.000000  client  port-err +mlx5_1:1 198.51.100.1@o2ib1 +link lost$'

# More files than the limit on open ones allows at first, named out of order.
for i in $(seq 59); do
	event $((i * 37 % 59)) "node$i" link-down >"$tmp/node$i"
done
(ulimit -Sn 32 && expect 0 "$lndtrace" show --json "$tmp"/node*)
holds "$tmp/out" 'length == 59 and map(.time) == (map(.time) | sort)'

# Logs and captures of real Lustre merge with recordings.
expect 0 "$lndtrace" show --json --event reject tests/data/lustre-2.17/queue-depth.{pcap,node-b.dmesg}
holds "$tmp/out" 'map(select(.reason == "queue-depth").source) | unique == ["capture", "log"]'
has "$tmp/err" 'node-b.dmesg: it gives no dates'

# The unit tests cut at every byte; these are the cuts that differ in kind.
header=$(head -n 1 "$tmp/client" | wc -c)
two_lines=$(head -n 2 "$tmp/client" | wc -c)
for cut in 0:0 1:0 20:0 "$header:0" $((two_lines - 2)):0 $((two_lines - 1)):1 "$two_lines:1" $((two_lines + 9)):1; do
	head -c "${cut%:*}" "$tmp/client" >"$tmp/cut"
	expect 0 "$lndtrace" show --json "$tmp/cut"
	holds "$tmp/out" "length == ${cut#*:}"
	(($(wc -l <"$tmp/err") == 1)) || fail "a cut at byte ${cut%:*} gave: $(cat "$tmp/err")"
done

sed '1s/"version":1/"version":2,"writer":"lndtrace 9.0"/' "$tmp/client" >"$tmp/newer"
expect 2 "$lndtrace" show "$tmp/client" "$tmp/newer"
has "$tmp/err" 'newer.*format version 2 \(written by lndtrace 9.0\).*upgrade'
lacks "$tmp/out" .

{
	event 1 'h\u001b]0;x\u0007' port-err '"device":"\u009b2J\r\n","detail":"\u202e"'
	event 2 h 'k\u001b[31m'
} >"$tmp/hostile"
for format in --relative --json; do
	expect 0 "$lndtrace" show "$format" "$tmp/hostile"
	has "$tmp/out" '(\\x|\\u00)1b\]0;x'
	has "$tmp/err" 'k\\x1b\[31m'
	LC_ALL=C lacks "$tmp/out" '[^ -~]'
	LC_ALL=C lacks "$tmp/err" '[^ -~]'
done

# A closed pipe ends it quietly, whether or not the signal is ignored.
for handling in --default-signal --ignore-signal; do
	{ yes "$(event 1 h lost)" 2>/dev/null || true; } |
		{ timeout 60 env "$handling=PIPE" "$lndtrace" show - 2>"$tmp/err" || echo $? >"$tmp/status"; } |
		head -n 1 >"$tmp/out"
	has "$tmp/out" 'events were lost'
	lacks "$tmp/err" .
	has "$tmp/status" '^141$'
done

refuses() {
	expect 2 "$lndtrace" show "${@:2}"
	has "$tmp/err" "$1"
}

refuses 'name a recording'
refuses 'absent' "$tmp/absent"
refuses "did you mean 'port-err'" --event port_err "$tmp/client"
refuses 'not a NID range' --nid '192.0.2.[9-1]@o2ib' "$tmp/client"
refuses 'not a device' --device mlx5_0:x "$tmp/client"
refuses 'not a time' --since yesterday "$tmp/client"
refuses 'not both' --html --json "$tmp/client"

# The reference page follows the tables.
sed '1,/^<!-- The rest is the output of/d' docs/events.md | diff - <(build/tests/programs/event_tables) ||
	fail "docs/events.md is out of date: end it with the output of build/tests/programs/event_tables"
expect 0 "$lndtrace" show --list-events --json
holds "$tmp/out" 'any(.name == "ni-down")'
