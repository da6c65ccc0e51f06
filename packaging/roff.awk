# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What the converters to man pages share.

# Text that roff prints as it stands.
function literal(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text ~ /^\./ ? "\\&" text : text
}

function trim(text) {
	gsub(/^ +| +$/, "", text)
	return text
}

# Turn verbatim output on or off.
function verbatim(on) {
	if (on != is_verbatim)
		print on ? ".PP\n.RS 4\n.nf" : ".fi\n.RE"
	is_verbatim = on
}
