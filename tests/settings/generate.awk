# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Write FOLDER/SEED/modprobe.d/lustre.conf, and for even seeds FOLDER/SEED/lnet.conf, valid or broken.
#   awk -v folder=FOLDER -v first=SEED -v last=SEED -f generate.awk
# The kernel's stored answers hold for exactly these files: record them again after any change.

function random(n) { state = state * 16807 % 2147483647; return int(state / 7) % n }
function chance(percent) { return random(100) < percent }
function pick(choices,    list, count) { count = split(choices, list, "|"); return list[1 + random(count)] }
function option(percent, name, values) { return chance(percent) ? " " name "=" pick(values) : "" }
function key(percent, indent, name, values) { return chance(percent) ? indent name ": " pick(values) "\n" : "" }

function choose_nets(    i) {
	nets = 1 + random(2)
	for (i = 1; i <= nets; i++)
		net[i] = pick("o2ib|o2ib|tcp") (i == 1 ? pick("|0|1") : pick("2|3"))
	split("rail0 rail1", netdev, " ")
	split("192.0.2 198.51.100", subnet, " ")
}

# A net's own CPU partitions come only in a sound list: a later error makes Lustre free them twice.
function networks(    i, text, quote, sound) {
	sound = chance(60)
	for (i = 1; i <= nets; i++)
		text = text (i == 1 ? "" : sound ? pick(",|, ") : pick(",| ")) net[i] "(" netdev[i] pick("||||[0]") \
			(i == nets && chance(20) ? pick(",|, ") "spare0" : "") ")" (sound ? pick("||[0]") : "")
	if (!sound && chance(35))
		text = text pick(",ib0|,tcp9(|,tcp9(ib7)|;tcp9(spare0)|,lo|,|,tcp9()|,tcp9(rail0,rail0)|,tcp9(rail0:1)|,TCP|,tcp9(rail0)[x]")
	quote = sound || chance(75) ? "\"" : pick("||'")
	return " networks=" quote text quote
}

function ip2nets(    i, text) {
	for (i = 1; i <= nets; i++) {
		text = text net[i] "(" netdev[i] ") "
		text = text pick("|||10.9.*.* ") subnet[i] "." pick("*|*|1|[1-9]|[1-9/2]|[2-8/2]|[1,5]|[0-255]") "; "
	}
	return " ip2nets=\"" text pick("||tcp8(eth9) 10.*.*.*|# tcp8 *.*.*.*|tcp8(spare0) 203.0.113.*|tcp8 10.1.*|tcp8 10.1.1.[1-300]|tcp8") "\""
}

function gateway(ranges,    i) {
	i = 1 + random(nets)
	if (chance(8))
		return "10.9.9.9@tcp7"
	return subnet[i] "." (chance(ranges) ? pick("[200-201]|[200,203]|[200-204/2]") : pick("200|201|202|203")) "@" net[i]
}

function routes(    count, text) {
	for (count = 1 + random(2); count--;) {
		text = text pick("o2ib5|o2ib6|tcp5|[o2ib5,tcp6]|o2ib[7-8]|" net[1]) " " pick("||1 |2 ") gateway(50)
		text = text pick("|||:1|:3") (chance(25) ? " " gateway(0) pick("|:2") : "") (count ? "; " : "")
	}
	if (chance(22))
		text = text "; " pick("o2ib9|ib9 192.0.2.200@o2ib|o2ib9 192.0.2.[200-205/2]@o2ib|o2ib9 0 192.0.2.200@" net[1] "|o2ib9 192.0.2@o2ib|o2ib9 192.0.2.1@" net[1] "|o2ib9 192.0.2.1@" net[1] "|# o2ib9|o2ib9 192.0.2.200@o2ib:x|o2ib9 192.0.2.200|o2ib9 192.0.2.200@o2ib,192.0.2.201@o2ib")
	return " routes=\"" text "\""
}

function lnet_options(    text) {
	text = option(12, "lnet_retry_count", "0|1|3|5|60")
	text = text option(22, "lnet_transaction_timeout", "10|30|100|200|0x20|2")
	text = text option(10, "lnet_health_sensitivity", "0|0|50|1000|1001")
	text = text option(6, "lnet_retry_count", "0|4")
	text = text option(15, "lnet_peer_discovery_disabled", "0|1|1|1|yes")
	text = text option(8, "lnet_drop_asym_route", "0|1")
	text = text option(6, "avoid_asym_router_failure", "0|1|on")
	text = text option(5, "lnet_response_tracking", "0|2|4")
	text = text option(5, "router_sensitivity_percentage", "50|100|101")
	text = text option(5, "accept", "all|secure|none|any")
	return text option(5, "lnet_retry_cuont", "1")
}

function lnd_options(    text) {
	text = "options ko2iblnd" option(60, "peer_credits", "4|16|32|32|64|128|020|300")
	text = text option(35, "credits", "16|64|512|1024") option(35, "peer_credits_hiw", "2|16|31|64|127")
	text = text option(35, "concurrent_sends", "4|16|64|256") option(20, "conns_per_peer", "0|2|4")
	text = text option(15, "map_on_demand", "0|1|32") option(15, "peer_timeout", "0|60|100")
	text = text option(10, "peer_buffer_credits", "0|64") option(15, "ntx", "256|1024")
	text = text option(12, "fmr_pool_size", "32|256|1024") option(8, "fmr_flush_trigger", "128")
	text = text option(8, "fmr_cache", "0|1") option(8, "tos", "106|256") option(8, "timeout", "0|20")
	text = text option(5, "ib_mtu", "1024|1500") option(3, "keepalive", "off|10s") " cksum=0\n"
	text = text "options ksocklnd" option(40, "peer_credits", "4|16|300") option(30, "credits", "8|512")
	text = text option(30, "conns_per_peer", "1|2|4") option(15, "peer_timeout", "0|90")
	return text option(10, "sock_timeout", "20|100|1.5") " nagle=0\n"
}

function buffers() {
	return " tiny_router_buffers=" pick("512|600") " small_router_buffers=" pick("64|100") \
		" large_router_buffers=" pick("2|4|4|4|4|-1")
}

function tunables(is_o2ib,    at, text) {
	at = "              "
	if (chance(70)) {
		text = "          tunables:\n" at pick("peer_timeout: 100|peer_timeout: 0|peer_credits: 16|peer_credits: 64|peer_credits: 32") "\n"
		text = text key(45, at, "credits", "0|32|512|1024") key(20, at, "peer_buffer_credits", "0|32")
		text = text key(12, at, "concurrent_sends", "40") key(5, at, "peer_credit", "12")
	}
	if (chance(50)) {
		text = text "          lnd tunables:\n" at (is_o2ib ? pick("conns_per_peer: 2|ntx: 1024|concurrent_sends: 24") : "conns_per_peer: " pick("2|3")) "\n"
		if (is_o2ib)
			text = text key(35, at, "peercredits_hiw", "7|20") key(25, at, "map_on_demand", "0|1") \
				key(20, at, "fmr_pool_size", "1024") key(10, at, "tos", "104") key(8, at, "peer_credits", "24")
	}
	return text key(6, "          ", "credits", "128")
}

function yaml_nets(    i, text) {
	if (chance(15)) {
		for (i = 1; i <= nets; i++)
			text = text "    - net-spec: " net[i] "\n" (chance(70) ? "      interfaces:\n          0: " netdev[i] "\n" : "") \
				"      ip-range:\n          0: " subnet[i] "." pick("*|*|[1-9]|[2-9]") "\n"
		return "ip2nets:\n" text
	}
	for (i = 1; i <= nets; i++) {
		if (chance(5)) {
			text = text "    - net: " net[i] "\n      interfaces:\n          0: " netdev[i] "\n"
			continue
		}
		text = text "    - net type: " net[i] "\n      local NI(s):\n        - "
		text = text (chance(25) ? "nid: " subnet[i] "." pick("1|77") "@" net[i] "\n          " : "")
		text = text "interfaces:\n              0: " (chance(5) ? "ib7" : netdev[i]) "\n" tunables(net[i] ~ /o2ib/)
		if (i == nets && chance(25))
			text = text "        - interfaces:\n              0: spare0\n" tunables(net[i] ~ /o2ib/)
	}
	return "net:\n" text
}

function yaml_routes(    count, text) {
	for (count = 1 + random(3); count--;) {
		text = text "    - net: " (chance(8) ? net[1] : pick("o2ib5|o2ib6|tcp5|tcp6")) "\n"
		text = text "      " (chance(4) ? "gw" : "gateway") ": " gateway(12) "\n"
		text = text key(50, "      ", chance(10) ? "hops" : "hop", "-1|1|1|2|3|0") key(40, "      ", "priority", "0|1|5")
	}
	return "route:\n" text
}

function yaml_global(    at) {
	at = "    "
	return "global:\n" at "discovery: " pick("0|1") "\n" key(50, at, "transaction_timeout", "20|100|100|2") \
		key(20, at, "health_sensitivity", "0|200") key(40, at, "retry_count", "0|1|3|70") \
		key(10, at, "lnet_retry_count", "1") key(20, at, "drop_asym_route", "1")
}

function yaml(has_nets,    text, global) {
	global = chance(45) ? yaml_global() : ""
	text = has_nets ? yaml_nets() : ""
	if (chance(4))
		text = text "routes:\n    - net: o2ib9\n      gateway: " gateway(0) "\n"
	if (!has_nets || chance(50))
		text = text yaml_routes()
	if (chance(15))
		text = text "routing:\n" pick("    enable: 1|    - enable: 1|    enable: 0") "\n" \
			(chance(50) ? "buffers:\n    tiny: 700\n    small: 80\n    large: 3\n" : "")
	return chance(30) ? global text : text global
}

BEGIN {
	for (seed = first; seed <= last; seed++) {
		state = seed * 7919 + 104729
		random(2)
		choose_nets()
		is_yaml = seed % 2 == 0
		yaml_has_nets = is_yaml && chance(88)
		line = "options lnet" buffers()
		if (!yaml_has_nets || chance(10)) {
			line = line (chance(75) ? networks() option(3, "ip2nets", "\"tcp 1.1.1.1\"") : ip2nets())
			line = line (chance(55) ? routes() : "") option(30, "forwarding", "enabled|enabled|\"enabled\"|disabled|enable")
		}
		system("mkdir -p '" folder "/" seed "/modprobe.d'")
		file = folder "/" seed "/modprobe.d/lustre.conf"
		printf "%s%s\n%s", line, !is_yaml || chance(30) ? lnet_options() : "", lnd_options() >file
		close(file)
		if (is_yaml) {
			printf "%s", yaml(yaml_has_nets) >(file = folder "/" seed "/lnet.conf")
			close(file)
		}
	}
}
