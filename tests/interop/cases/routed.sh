#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A client pings a server through a router, in ten set-ups, and check must foresee each outcome.
# LND_RECORD=1 stores the outcomes for tests/commands/check_kernel.sh to replay.
. tests/interop/lib.sh
. tests/settings/lib.sh
. tests/settings/setups.sh

# The first ping may go out before the router has heard from both nets.
server_answers() {
	for _ in 1 2; do
		timeout 15 lnetctl ping --timeout 3 198.51.100.3@o2ib1 >"$1" 2>&1 || true
		! grep -q 'primary nid' "$1" || return 0
	done
	return 1
}

ping_server() {
	local answered=true

	server_answers "$LAB_SHARED/$1.ping" || answered=false
	echo "$1 $answered" >>"$LAB_SHARED/pings"
}

if [[ -n ${LAB_GUEST:-} ]]; then
	in_lab_with_lustre
	lustre_on_tmpfs
	for setup in "${setups[@]}"; do
		on_guest 2 start_lnet "$LAB_SHARED/$setup/router"
		((LAB_GUEST == 2)) || start_lnet "$LAB_SHARED/$setup/${roles[LAB_GUEST - 1]}"
		lab-barrier "$setup"
		on_guest 1 ping_server "$setup"
		stop_lnet
	done
	exit
fi

[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
release=$(lustre_release)
work=$PWD/build/routed-$release
rm -rf "$work"
for setup in "${setups[@]}"; do
	write_setup "$setup" "$work/$setup"
done
strip_modules "$work"
(in_lab_with_lustre --guests 3 --memory 768 --shared "$work" --timeout "${LND_SECONDS:-600}")

[[ -z ${LND_RECORD:-} ]] || cp "$work/pings" "tests/data/settings/pings-$release.txt"
verdicts "$work" "$release" | diff "$work/pings" - || fail "lnetctl ping (<) and check (>) differ"
