#!/bin/bash
# What the dashboards show of nodes where nothing is traced: LNet's state, and no zero for the rest.
. tests/lib.sh
. tests/monitoring/prometheus.sh
. tests/monitoring/panels.sh
command -v prometheus >/dev/null || skip "prometheus is not installed"

install_grafana
now=1790000000
for snapshot in route-down router; do
	"$lndtrace" export --once --from tests/data/snapshots/2.17.0/$snapshot.snapshot
done | awk -v now=$now '/host=/ { print $0, now - 15; print $0, now } END { print "# EOF" }' >"$tmp/scrapes"
replay_scrapes "$tmp/scrapes"
render fleet,fleet,$now node,node,$now,guest1 router,router,$now drill,drill,$now

shows fleet 'Nodes' '.stat | cell == "2"'
shows fleet 'Stalls not seen on' '.stat | cell == "2 orange"'
shows fleet 'Stalls, 15 min' '.stat | cell == "not measured"'
shows fleet 'Rails' 'table | map(.Net) == ["o2ib", "o2ib1", "tcp", "tcp7"] and all(has("Nodes with stalls") | not)'
shows fleet 'Peers that nodes have trouble with' \
	'table == [{Peer: "192.0.2.2@o2ib", "Its host": "guest2", Trouble: "route down", Nodes: "1 red"}]'
shows node 'Handshakes' '.has_data | not'
shows router 'Routes, as nodes see them' 'table == [{Gateway: "192.0.2.2@o2ib", "To net": "tcp7", "Down on": "1 red", Nodes: "1"}]'
shows router 'Buffers' 'table[0] | [.Size, .Buffers, .Free] == ["large", "256", "256"]'
shows drill 'Errors' '.stat | cell == "not measured"'
none . '.row == "liblnd programs only" and .has_data' "liblnd's row shows what nothing measured"
