# From the results to a table, with tabs between its cells, and the lines that follow it.
def grouped: tostring | until(test("^-?[0-9]{1,3}(,|$)"); sub("(?<a>[0-9])(?<b>[0-9]{3}(,|$))"; "\(.a),\(.b)"));

# Three significant digits, and no fewer than the whole part has.
def figure:
	if . == 0 then "0"
	elif fabs >= 100 then round | grouped
	else pow(10; 2 - (fabs | log10 | floor)) as $scale | . * $scale | round / $scale | tostring
	end;

def spread:
	if (.samples | length) < 2 or .median == 0 then ""
	else " ±\((.max - .min) / 2 / .median * 100 | fabs | round)%" end;

def value($unit): "\(.median | figure) \($unit)\(spread)";

def cells:
	.unit as $unit
	| [.work,
	   (if .ours then .ours | value($unit) else "" end),
	   ([.peers[] | "\(.name): \(value($unit))" as $text
	     | if .judged then $text else "(\($text))" end] | join("\u001f")),
	   (if .ratio then .ratio | figure else "" end),
	   (if .target | test("^[a-z]") then ""
	    elif .target | endswith("x") then .target else "\(.target) \($unit)" end),
	   (if .verdict == "no target" then "" else .verdict end)];

# A terminal gets a line for each peer; Markdown has them in one cell.
def lines:
	(.[2] | split("\u001f")) as $peers
	| if $markdown then .[2] = ($peers | join("<br>"))
	  else (.[2] = ($peers[0] // "")), ($peers[1:][] | ["", "", ., "", "", ""]) end;

.[0] as $run | .[1:] as $rows
| (["Work", "lndtrace", "Beside", "Ratio", "Target", "Result"], ($rows[] | cells | lines)
   | join("\t")),
  "",
  "Medians of \($run.repeats), ± half the range. \($run.cpu), \($run.cores) cores, Linux"
  + " \($run.kernel); load average \($run.load_before) before and \($run.load_after) after.",
  ($rows[] | "- \(.work): \(.notes[])"),
  ($run.skipped[] | "- Skipped \(.)"),
  ($run.failed[] | "- FAILED: \(.)")
