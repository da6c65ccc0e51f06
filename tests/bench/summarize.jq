# From the cases' raw "@bench" lines to one object a row.
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

def in_order_of_first: reduce .[] as $item ([]; if index([$item]) then . else . + [$item] end);

def side($lines; $name):
	[$lines[] | select(.[2] == $name)] as $own
	| [$own[][3] | tonumber]
	| {name: $name, judged: ($own[0][0] == "sample"), median: median, min: min, max: max,
	   samples: .};

def meets($operator; $limit):
	if $operator == "<" then . < $limit
	elif $operator == "<=" then . <= $limit
	elif $operator == ">" then . > $limit
	else . >= $limit end;

def verdict:
	(.target | capture("^(?<operator>[<>]=?) (?<limit>[0-9.]+)(?<times>x?)$") // null) as $target
	| (if $target.times == "x" then .ratio else .ours.median end) as $figure
	| if .ours == null then "not measured"
	  elif $target == null then "no target"
	  elif $figure == null then "not measured"
	  elif $figure | meets($target.operator; $target.limit | tonumber) then "met"
	  else "missed" end;

def summary($all):
	. as [$_, $id, $work, $unit, $target]
	| [$all[] | select(.[1] == $id)] as $own
	| [$own[] | select(.[0] == "sample" or .[0] == "reference")] as $values
	| [[$values[][2]] | in_order_of_first[] | side($values; .)] as $sides
	| {id: $id, work: $work, unit: $unit, target: $target,
	   ours: ($sides | map(select(.name == "lndtrace"))[0]),
	   peers: ($sides | map(select(.name != "lndtrace"))),
	   notes: [$own[] | select(.[0] == "note")[2]] | in_order_of_first}
	| (.peers | map(select(.judged))
	   | if $target | test("^(<|lower)") then min_by(.median) else max_by(.median) end) as $best
	| .best_peer = $best.name
	| .ratio = (if .ours and $best and $best.median != 0 then .ours.median / $best.median
		    else null end)
	| .verdict = verdict;

[inputs | rtrimstr("\r") | capture("@bench\t(?<fields>.*)").fields | split("\t")] as $all
| [$all[] | select(.[0] == "row")] | in_order_of_first as $rows
| ([$all[][1]] - [$rows[][1]]) as $strays
| if $strays != [] then error("there is no row '\($strays[0])'") else $rows[] | summary($all) end
