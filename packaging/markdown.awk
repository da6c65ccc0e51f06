# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# From a page of docs/ to the body of a man page. A table becomes a list, to fit a terminal.

function inline(text,    out, bold) {
	while (match(text, /\[[^]]*\]\([^)]*\)/)) {
		out = substr(text, RSTART + 1, RLENGTH - 1)
		text = substr(text, 1, RSTART - 1) substr(out, 1, index(out, "](") - 1) \
			substr(text, RSTART + RLENGTH)
	}
	text = literal(text)
	for (out = ""; match(text, /`|\*\*/); text = substr(text, RSTART + RLENGTH)) {
		bold = !bold
		out = out substr(text, 1, RSTART - 1) (bold ? "\\fB" : "\\fR")
	}
	return out text (bold ? "\\fR" : "")
}

function row(    count, cells, i) {
	gsub(/\\\|/, "\001")
	count = split($0, cells, "|")
	for (i = 2; i < count; i++) {
		cells[i] = trim(cells[i])
		gsub(/\001/, "|", cells[i])
		if (!in_table)
			heading[i] = cells[i]
		else if (i == 2)
			print ".TP\n\\&" inline(cells[i])
		else if (cells[i] != "")
			print (count > 4 ? inline(heading[i]) ": " : "") inline(cells[i]) "\n.br"
	}
	in_table = 1
}

/^ *```/ { verbatim(!is_verbatim); next }
is_verbatim { print literal($0); next }
/^\|[-|: ]*$/ { next }
/^\|/ { row(); next }
/^ *$/ { gap = 1; in_table = 0; next }
/^# / { print ".SH DESCRIPTION"; next }
/^## / { print ".SH " inline(toupper(substr($0, 4))); next }
/^###+ / { sub(/^#+ /, ""); print ".SS " inline($0); next }
/^ *- / { sub(/^ *- /, ""); print ".IP \\(bu 2"; gap = 0 }
/^[0-9]+\. / { print ".IP " $1 " 4"; sub(/^[0-9]+\. /, ""); gap = 0 }

{
	if (gap)
		print ".PP"
	gap = 0
	print inline(trim($0))
}
