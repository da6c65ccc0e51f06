#!/bin/bash
# Nothing that we run or advise can harm a busy server.
. tests/lib.sh

# All that users are told: the program's texts, the manual, the alerts and the scripts.
{
	strings "$lndtrace"
	# A paragraph a line, since a command may be wrapped.
	awk -v RS= '{ gsub(/\n */, " "); print }' README.md docs/*.md dashboards/alerts.yml inject/scripts/*
} >"$tmp/told"

# A detailed list of all peers crashes Lustre 2.17.0, and an export without --backup makes one.
grep -E 'lnetctl (peer show|export)' "$tmp/told" >"$tmp/dumps"
sed -E 's/peer show(. a .| )--nid//g; s/export(. its .| )--backup//g' "$tmp/dumps" >"$tmp/unguarded"
lacks "$tmp/unguarded" 'lnetctl (peer show|export)'
# Deleting an NI under load can crash it too.
lacks "$tmp/told" 'lnetctl (net|peer) del|[Dd]elete (and add|the NI (and|with))'
grep -E "lustre_rmmod|reload ko2iblnd|or reboot[;.]" "$tmp/told" | grep -vi unmount >"$tmp/stops" || true
lacks "$tmp/stops" .

# A command names the NID that it is about.
echo 'LNetError: 9:0:(lib-move.c:1:lnet_handle_recovery_reply()) peer NI (192.0.2.7@o2ib) recovery failed with -110' >"$tmp/log"
expect 0 "$lndtrace" explain "$tmp/log"
has "$tmp/out" "'lnetctl peer show --nid 192.0.2.7@o2ib -v 3'"
sed 's/fatal_error: 1/fatal_error: 0/' tests/data/lustre-2.17/port-err.node-a.net-show.yaml >"$tmp/stuck"
expect 0 "$lndtrace" explain "$tmp/stuck"
has "$tmp/out" "'lnetctl net set --nid 192.0.2.1@o2ib --health 1000'"
