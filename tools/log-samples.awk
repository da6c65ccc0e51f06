# Reads Lustre's C sources, and prints "FILE:LINE<tab>SAMPLE" for each call that logs an error or
# a warning. A sample is the first line of the call's format, with values that fit its arguments.

BEGIN {
	LOGS = "(^|[^A-Z_])(CERROR|CWARN|CNETERR|CEMERG|CDEBUG|LCONSOLE|EFA_DEV_|KFILND_(EP|TN)_ERROR)[A-Z_]*[ \t]*\\("
	PEER = "192.0.2.2@o2ib"
	opening["EFA_DEV_ERR"] = opening["EFA_DEV_WARN"] = "Device[efa0] "
	opening["KFILND_EP_ERROR"] = "1@kfi:0 "
	opening["KFILND_TN_ERROR"] = "TN 00000000aabbccdd: 1@kfi:0 -> 2@kfi(00000000aabbccdd):0x0 "
}

FNR == 1 { call = ""; in_comment = 0 }

{
	line = without_comments($0)
	if (call == "") {
		if (line ~ /^[ \t]*#/ || !match(line, LOGS))
			next
		line = substr(line, RSTART)
		sub(/^[^A-Z]/, "", line)
		place = FILENAME ":" FNR
	}
	sub(/\\$/, "", line)
	call = call " " line
	if (split_call(call)) {
		print_sample()
		call = ""
	}
}

function without_comments(text,    out, i, two, quoted) {
	if (!in_comment && text !~ /\/[*\/]/)
		return text
	for (i = 1; i <= length(text); i++) {
		two = substr(text, i, 2)
		if (in_comment) {
			if (two == "*/") { in_comment = 0; i++ }
		} else if (!quoted && two == "/*") {
			in_comment = 1; i++
		} else if (!quoted && two == "//") {
			break
		} else if (two ~ /^\\/) {
			out = out two; i++
		} else {
			quoted = two ~ /^"/ ? !quoted : quoted
			out = out substr(two, 1, 1)
		}
	}
	return out
}

# Sets macro, args and arg_count. Returns whether the call is whole.
function split_call(text,    i, c, depth, quoted) {
	macro = substr(text, 1, index(text, "(") - 1)
	gsub(/[ \t]/, "", macro)
	split("", args)
	arg_count = depth = 1
	for (i = index(text, "(") + 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		if (c == "\\")
			c = c substr(text, ++i, 1)
		else if (c == "\"")
			quoted = !quoted
		else if (!quoted)
			depth += (c == "(") - (c == ")")
		if (!depth)
			return 1
		if (c == "," && depth == 1 && !quoted)
			arg_count++
		else
			args[arg_count] = args[arg_count] c
	}
	return 0
}

# The string literals in text, joined; or only the first.
function literals(text, only_first,    out) {
	while (match(text, /"([^"\\]|\\.)*"/)) {
		out = out substr(text, RSTART + 1, RLENGTH - 2)
		text = only_first ? "" : substr(text, RSTART + RLENGTH)
	}
	return out
}

# A level that is chosen at run time counts, as it may be an error's.
function is_error_or_warning() {
	if (macro ~ /^(CDEBUG|LCONSOLE$)/)
		return args[1] ~ /D_(NETERROR|ERROR|WARNING|EMERG)/ || args[1] !~ /D_[A-Z]/
	return macro !~ /INFO|DEBUG/
}

function string_for(arg) {
	if (arg ~ /nid2?str/)
		return PEER
	if (arg ~ /id2?str/)
		return "12345-" PEER
	if (arg ~ /net2str|lnd2str/)
		return "o2ib1"
	return arg ~ /"/ ? literals(arg, 1) : "word"
}

function value_for(conversion, arg) {
	if (conversion ~ /pIS.*p/)
		return "192.0.2.2:988"
	if (conversion ~ /pI/)
		return "192.0.2.2"
	if (conversion ~ /p[xK]?$/)
		return "00000000aabbccdd"
	if (conversion ~ /s$/)
		return string_for(arg)
	if (conversion ~ /x$|X$/)
		return conversion ~ /#/ ? "0x12" : "12"
	return conversion ~ /[di]$/ && arg ~ /^[ \t]*(rc[0-9]?|err|error|PTR_ERR.*)[ \t]*$/ ? -110 : 8
}

function print_sample(    at, format, out, conversion) {
	for (at = 1; at <= arg_count && args[at] !~ /^[ \t]*"/; at++)
		;
	if (at > arg_count || !is_error_or_warning())
		return
	format = literals(args[at++])
	sub(/^(\\n)+/, "", format)
	sub(/\\n.*/, "", format)
	gsub(/\\t/, " ", format)
	gsub(/\\/, "", format)
	while (match(format, /%[-#+ 0-9.*]*[hlzL]*(pI[S46][a-z]*|p[xK]?|[a-zA-Z%])/)) {
		out = out substr(format, 1, RSTART - 1)
		conversion = substr(format, RSTART, RLENGTH)
		format = substr(format, RSTART + RLENGTH)
		at += conversion ~ /\*/
		out = out (conversion == "%%" ? "%" : value_for(conversion, args[at++]))
	}
	print place "\t" opening[macro] out format
}
