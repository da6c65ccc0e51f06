# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# From argp's --help to the body of a man page.

function section(name) {
	verbatim(0)
	if (name != current)
		print ".SH " name
	current = name
}

function item(term, text) {
	print ".TP\n\\fB" literal(term) "\\fR"
	if (text != "")
		print literal(text)
}

/^ *$/ { gap = 1; next }
/^Mandatory or optional arguments|^for any corresponding short options/ { next }

/^Usage: |^  or:  / {
	section("SYNOPSIS")
	print ".PP\n" literal(substr($0, 8))
	next
}

current == "SYNOPSIS" && /^ / { print literal(trim($0)); next }
current == "SYNOPSIS" { section("DESCRIPTION") }

current == "DESCRIPTION" && /^  [a-z]+  / || current == "COMMANDS" && /^  / {
	section("COMMANDS")
	item($1, trim(substr($0, length($1) + 3)))
	next
}

# A group's title, an option, and the rest of an option's text.
current ~ /DESCRIPTION|OPTIONS/ && /^ [^ ]/ {
	section("OPTIONS")
	print ".SS " literal(trim($0))
	next
}

current ~ /DESCRIPTION|OPTIONS/ && /^(  |      )-/ {
	section("OPTIONS")
	match($0, /-[^ ]*(, -[^ ]*)*/)
	item(substr($0, RSTART, RLENGTH), trim(substr($0, RSTART + RLENGTH)))
	next
}

current == "OPTIONS" && /^ / { print literal(trim($0)); next }
/^Examples?:$/ { section("EXAMPLES"); next }

/^ / {
	verbatim(1)
	print literal(substr($0, 3))
	gap = 1
	next
}

{
	section(current ~ /OPTIONS|COMMANDS/ ? "NOTES" : current)
	if (gap)
		print ".PP"
	gap = 0
	print literal($0)
}

END { verbatim(0) }
