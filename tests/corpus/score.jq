# The marks of judge.jq as a report. It fails if a target is missed.

def miss:
	if .all_clear then "false all-clear"
	elif .alarm then "false alarm"
	elif .blamed != [] then "blames \(.blamed | join(" and "))"
	elif .source == "bundle" and (.exact | not) then "not the exact cause"
	elif .held and .said == [] and .troubled then "only the list of what is not logged"
	elif .held | not then "neither the cause nor a list with it"
	else empty end;

def count(f): map(select(f)) | length;

map(select(.troubled and .source == "bundle")) as $bundles
| map(select(.troubled and .source == "dmesg")) as $logs
| [
	["false all-clears", count(.all_clear), 0],
	["false alarms", count(.alarm), 0],
	["wrong nodes blamed", count(.blamed != []), 0],
	["of \($bundles | length) bundles, without the exact cause", ($bundles | count(.exact | not)),
		($bundles | length / 10 | floor)],
	["of \($logs | length) sets of dmesg, without the cause or a list with it",
		($logs | count(.held | not)), 0]
] as $targets
| (.[] | "\(.name), \(.source): \(miss); it said: \(.said | join(", ") | sub("^$"; "nothing"))"),
	($targets[] | "\(if .[1] > .[2] then "MISSED" else "ok    " end) \(.[1]) \(.[0]) (at most \(.[2]))"),
	if any($targets[]; .[1] > .[2]) then "" | halt_error(1) else empty end
