# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What a guest wrote to SEED/answer, as the lines that facts.jq makes of check's output.

function end_ni(    count, i, keys, line) {
	if (nid == "" || nid == "0@lo")
		return
	count = split("peer_credits credits peer_timeout peer_buffer_credits conns_per_peer" \
		(nid ~ /o2ib/ ? " peercredits_hiw concurrent_sends map_on_demand fmr_pool_size fmr_flush_trigger fmr_cache ntx" : "") \
		" tos timeout", keys, " ")
	for (i = 1; i <= count; i++)
		if (keys[i] in value)
			line = line " " value[keys[i]]
	facts[++fact_count] = "ni " nid " " value["0"] line
	has_ni = 1
	nid = ""
}

function end_seed(    i) {
	end_ni()
	if (options != "")
		facts[++fact_count] = "options" options
	if (buffers != "")
		facts[++fact_count] = "forwards" buffers
	for (i = 1; has_ni && i <= fact_count; i++)
		print seed, facts[i]
	fact_count = has_ni = forwards = 0
	nid = options = buffers = ""
}

FNR == 1 { end_seed(); seed = FILENAME + 0 }
$0 == "unanswered" { print seed, $0 }
{ sub(/^[ -]*/, "") }
$1 == "nid:" { end_ni(); split("", value); nid = $2; next }
$1 ~ /:$/ && NF == 2 { value[substr($1, 1, length($1) - 1)] = tolower($2) == "true" ? 1 : $2 }
$1 == "Routing" { forwards = $2 != "disabled" }
$4 ~ /^(up|down)$/ { facts[++fact_count] = "route " $1 " " $5 " " $2 " " $3 }
forwards && NF == 4 && $1 ~ /^[0-9]+$/ { buffers = buffers " " $2 }
$1 == "option" { options = options " " $3 }
END { end_seed() }
