# shellcheck shell=bash
# What the dashboards must show of the run in tests/interop/cases/alerts.sh, live or replayed.
# Source tests/monitoring/prometheus.sh first.
. tests/monitoring/panels.sh

liblnd_row='liblnd programs only'

# moment before|after CONDITION END: two seconds before it was first true, or after.
moment() {
	ask query "query=min(min_over_time(timestamp($2)[1h:1s]))" "time=$3"
	jq -er --arg side "$1" '.data.result[0].value[1] | tonumber + {before: -2, after: 2}[$side]' "$tmp/answer" ||
		fail "never true: $2"
}

check_every_panel() {
	none '-healthy$|-silent$|^(node|fleet|drill)-end$' ".row != \"$liblnd_row\" and .type != \"annotation\" and (.has_data | not)" "no data"
	# The run has no reject whose reason could be shown.
	none '^(node|fleet|drill)-end$|^router-silent$' ".row != \"$liblnd_row\" and .type != \"annotation\"
		and .empty_queries != [] and [.title, .empty_queries] != [\"Rejects\", [\"B\"]]" "a query finds nothing"
	none . ".row == \"$liblnd_row\" and .has_data" "liblnd's row shows what nothing measured"
	none . 'any(.series[]?.name; test("<no |^ | $|^$"))' "a legend lacks a label"
	none . 'any(.series[]?.name; test("^Value"))' "a series has no name"
	none . '[.series[]?.name] | length != (unique | length)' "two series have one name"
	none . 'any(.rows[]? | keys[]; test("^(Value|Time$|[a-z])"))' "a column has no name"
	none '^nothing' '.has_data or (.stat.color // "text") != "text" or (.stat.text // "" | test("[0-9]"))' \
		"a number or a colour, with nothing measured"
}

check_healthy_panels() {
	shows fleet-healthy 'Nodes' '.stat | cell == "3"'
	shows fleet-healthy 'Nodes in trouble' '.stat | cell == "0 green"'
	shows fleet-healthy 'Stalls not seen on' '.stat | cell == "0 green"'
	shows fleet-healthy 'Peers that nodes have trouble with' 'table == [{Trouble: "none seen", Nodes: "0 green"}]'
	shows fleet-healthy 'Rails' 'table | map(.Net) == ["o2ib", "o2ib1", "o2ib2"] and all(.NIs == "2" and ."Nodes with stalls" == "0 green")'
	shows node-healthy 'Throughput' 'line("whole node sent")[-1].text | test("^[1-9][0-9.]* [KM]iB/s$")'
	shows node-healthy 'Latency' 'line("put median")[-1].text | test("^[1-9][0-9.]* (µs|ms)$")'
	shows router-healthy 'Routers forwarding' '.stat.text == "1"'
	shows router-healthy 'Forwarded' '.stat.text | test("^[1-9][0-9.]* [KM]iB/s$")'
	shows router-healthy 'Buffers' 'table | map([.Router, .Size, .Buffers]) | sort ==
		[["guest2", "large", "64"], ["guest2", "small", "512"], ["guest2", "tiny", "512"]]'
	shows router-healthy 'Routes, as nodes see them' 'table | length == 3 and all(."Down on" == "0 green" and .Nodes == "1")'
}

check_troubled_panels() {
	local silent='"198.51.100.2@o2ib1"'

	shows fleet-silent 'Peers that nodes have trouble with' \
		"table | any(. == {Peer: $silent, \"Its host\": \"guest2\", Trouble: \"stalls\", Nodes: \"1 red\"})"
	shows fleet-silent 'Rails' 'table[1] | .Net == "o2ib1" and (."Nodes with stalls" | test("^[12] red$"))'
	shows fleet-silent 'Nodes in trouble, and why' 'table | any(.Node == "guest1" and .Device == "rxe1" and .Why == "stalls")'
	shows node-silent 'Peers' "table[0] | .Peer == $silent and (.Health | test(\"red|orange\")) and (.Stalls | test(\"red\"))"
	shows node-silent 'Stalled messages' "line(\"to \" + $silent + \": lnd\") | any(.value > 0)"
	shows router-silent 'Buffers' 'table | any(.Size == "large" and .Buffers == "96")'
	shows router-end 'Routes, as nodes see them' \
		'table | any(. == {Gateway: "192.0.2.2@o2ib2", "To net": "o2ib", "Down on": "1 red", Nodes: "1"})'
	shows router-end 'Routes down' '.stat.color == "red"'
	shows server 'Routes' 'line("o2ib via 192.0.2.2@o2ib2")[-1] | cell == "down red"'
}

# The fault lasts 2 s, and the silent rail's traffic stops from one second to the next.
check_drill_panels() {
	shows drill-end 'Faults' '.stat.text == "1"'
	shows drill-end 'Faults in force' 'line("guest1 port-err") | length >= 1 and length <= 4'
	shows drill-end 'NIs' 'line("guest1 192.0.2.1@o2ib") | map(cell) | unique == ["down, injected purple", "up green"]'
	# shellcheck disable=SC2016 # the dollars are jq's
	shows drill-end 'Messages by rail' 'line("guest1 198.51.100.1@o2ib1") | . as $all | (map(.value) | max) as $peak
		| .[1].time - .[0].time == 1 and any(range(3; length); $all[.].value == 0 and $all[. - 3].value > $peak / 4)'
}

# check_panels END: the time at which the run ended.
check_panels() {
	local end=$1 healthy silent

	healthy=$(moment before 'lndtrace_stalls_total > 0' "$end")
	silent=$(moment after 'lndtrace_peer_health{host="guest1"} < 1000' "$end")
	render "fleet-healthy,fleet,$healthy" "node-healthy,node,$healthy,guest1" "router-healthy,router,$healthy" \
		"fleet-silent,fleet,$silent" "node-silent,node,$silent,guest1" "router-silent,router,$silent" \
		"fleet-end,fleet,$end" "node-end,node,$end,guest1" "router-end,router,$end" "drill-end,drill,$end" \
		"server,node,$end,guest3" nothing,{fleet,node,router,drill},$((end - 86400))
	check_every_panel
	check_healthy_panels
	check_troubled_panels
	check_drill_panels
	echo "$(jq -s 'map(select(.view | endswith("-end"))) | length' "$tmp/panels") panels were checked"
}
