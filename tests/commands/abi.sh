#!/bin/bash
# The ABI check allows a member appended to a struct that starts with sz, and no other change to it.
. tests/lib.sh

mkdir -p "$tmp/tree/tests/data/compat"
cp -r --parents packaging lnd-core/include "$tmp/tree"
cd "$tmp/tree"

# library MEMBERS: build one whose only struct has these.
library() {
	echo "struct lnd_probe { $1 };" >lnd-core/include/lnd/probe.h
	echo '#include "lnd-core/include/lnd/probe.h"
		int lnd_probe(struct lnd_probe *probe) { return !probe; }' >probe.c
	cc -g -shared -fPIC probe.c -o probe.so
}

# judged VERDICT MEMBERS
judged() {
	local verdict=allowed

	library "$2"
	packaging/abi check probe.so >"$tmp/out" || verdict=refused
	[[ $verdict == "$1" ]] || fail "{ $2 } was $verdict"$'\n'"$(cat "$tmp/out")"
}

library 'long long sz; int a;'
packaging/abi refresh probe.so
judged allowed 'long long sz; int a; long long b;'
judged allowed 'long long sz; int a, padding, b;'
judged refused 'long long sz; int a, b;'
judged refused 'long long sz, b; int a;'
judged refused 'long long sz; short a; long long b;'
judged refused 'long long sz;'

library 'long long unsized;'
packaging/abi refresh probe.so
judged refused 'long long unsized, b;'
