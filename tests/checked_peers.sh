# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Two checked_peer processes, a and b, on two rails. For scripts that have read tests/lib.sh.

declare -A pid_of
declare -A nids_of=([a]="192.0.2.1@o2ib,198.51.100.1@o2ib1" [b]="192.0.2.2@o2ib,198.51.100.2@o2ib1")
declare -A other=([a]=b [b]=a)

has_reported() {
	kill -0 "${pid_of[$1]}" || fail "$1 has ended"
	[[ -s $tmp/$1 ]]
}

# peer_start a|b TRANSPORT BYTES [WRAPPER]...
peer_start() {
	: >"$tmp/$1"
	background "${@:4}" build/tests/programs/checked_peer "$2" "${nids_of[$1]}" \
		"${nids_of[${other[$1]}]%,*}" "$3" >>"$tmp/$1"
	pid_of[$1]=$!
	eventually 120 has_reported "$1"
}

# count a|b KEY: from its latest report.
count() {
	[[ $(tail -n 1 "$tmp/$1") =~ \"$2\":([0-9]+) ]] || fail "no $2 in $(tail -n 1 "$tmp/$1")"
	echo "${BASH_REMATCH[1]}"
}

# count_is a|b KEY TEST NUMBER
count_is() {
	kill -0 "${pid_of[$1]}" || fail "$1 has ended"
	test "$(count "$1" "$2")" "$3" "$4"
}

# counts_are TEST NUMBER KEY...: at both ends, now.
counts_are() {
	local end key

	for end in a b; do
		for key in "${@:3}"; do
			count_is $end "$key" "$1" "$2" ||
				fail "$end's $key is not $1 $2: $(tail -qn 1 "$tmp/a" "$tmp/b")"
		done
	done
}

# traffic_flows: wait until both ends have finished more of each operation.
traffic_flows() {
	local end key

	kill -USR1 "${pid_of[@]}"
	for end in a b; do
		for key in puts gets; do
			eventually 120 count_is $end $key -gt $(($(count $end $key) + 16))
		done
	done
}

# traffic_ends: wait until every operation has completed.
traffic_ends() {
	local end

	kill -USR2 "${pid_of[@]}"
	for end in a b; do
		eventually 120 count_is $end sending -eq 0
		eventually 120 count_is $end pending -eq 0
	done
}

# each_took_effect_once: after traffic_ends, where neither end has restarted.
each_took_effect_once() {
	eventually 60 count_is a received -eq "$(count b puts)"
	eventually 60 count_is b received -eq "$(count a puts)"
	counts_are -eq 0 failed wrong
}
