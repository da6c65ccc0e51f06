#!/bin/bash
# top, from files and from a pipe: in batch mode, and on a real terminal.
. tests/lib.sh
. tests/monitoring/lib.sh

rail='"host":"oss1","device":"mlx5_0","port":1,"nid":"198.18.0.0@o2ib"'
{
	many_peers 60
	echo "{\"event\":\"unreachable\",$rail,\"peer\":\"198.18.9.9@o2ib\"}"
	echo "{\"event\":\"ni-down\",$rail}"
	echo "{\"event\":\"ni-up\",$rail}"
	printf '%s\n' '{"event":"port-err","host":"oss1","device":"bad\u001b[2J","port":2}'
} >"$tmp/events"

expect 0 "$lndtrace" top --json --from "$tmp/events"
holds "$tmp/out" '.[0] | .type == "summary" and .events == 124'
holds "$tmp/out" '.[1] | .nid == "198.18.0.0@o2ib" and .state == "up" and .flaps == 1 and .rejects == 60
	and .connections == 60 and (has("health") | not)'
holds "$tmp/out" '.[2] | .port == 2 and .state == "down" and .flaps == 1'
holds "$tmp/out" '.[3] | .peer == "198.18.9.9@o2ib" and .state == "down" and .errors == 1'
holds "$tmp/out" '.[4] | .queue_depth == 8 and .credits == 7 and .last_reject == "queue-depth"'

expect 0 "$lndtrace" top --batch --nid '198.18.0.[7-8]@o2ib' "$tmp/events"
has "$tmp/out" '^PEER +STATE +DEPTH +CREDITS +HEALTH +CONNS +REJECTS +FLAPS'
has "$tmp/out" '^198.18.0.7@o2ib +up +8 +7 +1000 +1 +1 +0 .* queue-depth$'
has "$tmp/out" 'peers 2$'
expect 0 "$lndtrace" top "$tmp/events"
has "$tmp/out" 'bad\\x1b\[2J:2 +down'
expect 2 "$lndtrace" top --interval 1ms "$tmp/events"
has "$tmp/err" 'from 100ms to 1h'

# Names that are not ASCII line up in any locale, and what cannot be shown is spelt out.
logs=tests/data/lustre-2.17
cp $logs/link-down.node-b.dmesg "$tmp/b.dmesg"
for name in nœud-a 节点 $'unassigned\xcd\xb8' $'latin\xe9'; do
	cp $logs/port-err.node-a.dmesg "$tmp/$name.dmesg"
	LC_ALL=C expect 0 timeout -s KILL 60 "$lndtrace" top -b --from "$tmp/$name.dmesg" "$tmp/b.dmesg"
	cat "$tmp/out" >>"$tmp/names"
done
has "$tmp/names" 'nœud-a.dmesg  192.0.2.1@o2ib +- +down'
has "$tmp/names" '/b.dmesg       192.0.2.2@o2ib'
has "$tmp/names" '节点.dmesg  192.0.2.1@o2ib'
has "$tmp/names" 'unassigned\\xcd\\xb8.dmesg'
has "$tmp/names" 'latin\\xe9.dmesg'

# A pipe that stays open is followed.
mkfifo "$tmp/pipe"
exec 3<>"$tmp/pipe"
expect 0 "$lndtrace" top --json --count 3 --interval 100ms --from "$tmp/pipe"
holds "$tmp/out" 'map(.type) == ["summary", "summary", "summary"]'

command -v tmux >/dev/null || skip "tmux is not installed"
terminal() {
	tmux -S "$tmp/tmux" -f /dev/null "$@"
}

on_screen() {
	terminal capture-pane -p >"$tmp/screen" && grep -qE -- "$1" "$tmp/screen"
}

terminal new-session -d -x 110 -y 20 \
	"'$lndtrace' top -i 100ms --duration 5m --from - <'$tmp/pipe'; echo \"status \$?\"; stty -a; sleep 60" 3>&-
children+=("$(terminal display-message -p '#{pid}')")
eventually 60 on_screen 'No port, NI or peer has been seen'
cat "$tmp/events" >&3
eventually 60 on_screen 'bad\\x1b\[2J:2 +down'
has "$tmp/screen" '^198.18.9.9@o2ib +down'
lacks "$tmp/screen" '198.18.0.60@'
terminal send-keys End
eventually 60 on_screen '^198.18.0.60@o2ib'
has "$tmp/screen" '^PEER +STATE'
terminal send-keys Home
terminal resize-window -x 110 -y 80
eventually 60 on_screen '^198.18.9.9@o2ib'
eventually 60 on_screen '^198.18.0.60@o2ib'
exec 3>&-
eventually 60 on_screen 'No more events'
terminal send-keys q
eventually 60 on_screen ' icanon .* echo '
has "$tmp/screen" '^status 0$'
