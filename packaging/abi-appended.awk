# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# For packaging/abi: reads a stored description and a new one, and prints the new one without the
# members that were appended to structs that start with sz. One in the old struct's trailing
# padding stays, unless it is called padding, since old programs leave anything there.
# abidiff's own suppression would hide every other change to such a struct too.
BEGIN { FS = "'" }

/<class-decl .*size-in-bits/ { type = $2; members = 0 }
/<\/class-decl>/ { type = "" }
/<data-member / { members++ }

NR == FNR {
	if (/<class-decl .*size-in-bits/)
		bits[type] = $4
	if (type && members == 1 && /<var-decl name='sz'/)
		sized[type]
	known[type] = members
	next
}

type in sized && /<class-decl / { sub(/size-in-bits='[0-9]+'/, "size-in-bits='" bits[type] "'") }

type in sized && /<data-member / && members > known[type] {
	beyond = $4 + 0 >= bits[type] + 0
	getline declaration
	getline closing
	if (!beyond && declaration !~ /name='padding'/)
		print $0 "\n" declaration "\n" closing
	next
}

{ print }
