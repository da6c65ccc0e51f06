# For check-layers: reads the table, and then lines of "FILE LINE INCLUDED".
function folder_of(file) {
	while (!(file in uses) && sub(/\/[^\/]*$/, "", file))
		;
	return file
}

function may_use(from, to,    used, count, i) {
	if (from == to)
		return 1
	count = split(uses[from], used)
	for (i = 1; i <= count; i++)
		if (may_use(used[i], to))
			return 1
	return 0
}

NR == FNR {
	if ($1 ~ /^[a-z]/) {
		folder = $1
		$1 = ""
		uses[folder] = $0
	}
	next
}

NF == 3 && !may_use(folder_of($1), folder_of($3)) {
	printf "%s:%s: %s may not use %s; see tools/layers\n", $1, $2, folder_of($1), $3
	failed = 1
}

END { exit failed }
