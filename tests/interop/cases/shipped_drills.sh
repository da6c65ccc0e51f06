#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The drills in inject/drills/lustre give the verdicts of the docs' table, which also sets their
# order. Those with a router have a boot of their own, since 2.15.8 cannot stop LNet after them, and
# so has the one that leaves LNet unsound.
. tests/interop/lib.sh

table=docs/lustre-drills.md
# What a drill that fails must have seen, and all that it may miss.
declare -A symptoms=(
	[LU-16563]='event: health.* seen: (none|no health event)'
	[LU-18444]='never: route-down.* seen: (once|[0-9]+ times)'
	[LU-20093]='seen: .* is down, health 1000'
	[device-fatal]='seen: .* is down, health 1000'
	[flushed-regions]='never: completion-error.* seen: (once|[0-9]+ times)'
)

# verdicts: each drill, and "passes" or "fails".
verdicts() {
	awk -F' *[|] *' -v release="$(lustre_version)" '
		$2 == "Drill" { for (i = 3; i < NF; i++) if ($i == release) column = i }
		column && gsub(/`|lustre\//, "", $2) && match($column, /passes|fails/) {
			print $2, substr($column, RSTART, RLENGTH)
		}' $table
}

start_direct() {
	lnet_start 'o2ib(rail0) o2ib1(rail1)'
	hosts=(--host client=guest1 --host server=guest2) server=192.0.2.2@o2ib
}

start_spoilt() {
	start_direct
}

start_routed() {
	local nets=('o2ib(rail0)' 'o2ib(rail0),o2ib1(rail1)' 'o2ib1(rail1)')
	local roles=('routes="o2ib1 1 192.0.2.2@o2ib"' forwarding=enabled 'routes="o2ib 1 198.51.100.2@o2ib1"')

	lnet_load "networks=${nets[LAB_GUEST - 1]}" "${roles[LAB_GUEST - 1]}" small_router_buffers=512 \
		large_router_buffers=64 lnet_transaction_timeout=10 alive_router_check_interval=7
	lustre_load ko2iblnd
	lnetctl lnet configure --all
	hosts=(--host client=guest1 --host router=guest2 --host server=guest3) server=198.51.100.3@o2ib1
}

# A login takes seconds in an emulator, so each guest gets only one.
share_logins() {
	local guest

	echo 'ControlPath /run/ssh-%h' >>/root/.ssh/config
	for guest in $(seq "${LAB_GUESTS:?}"); do
		ssh -MNf "guest$guest" &>/dev/null &
	done
	wait
}

show_guests() {
	local guest

	for guest in $(seq "${LAB_GUESTS:?}"); do
		echo "guest$guest:"
		timeout 10 ssh -n "guest$guest" 'dmesg -c | grep -v "speed is unknown" | tail -n 25; cat /sys/kernel/debug/lnet/{nis,peers,routes}' || true
	done
}

# gives DRILL VERDICT
gives() {
	local file=inject/drills/lustre/${1,,}.yaml flags=(--yes) status=0

	! grep -q 'Takes --force' "$file" || flags+=(--force)
	grep -qE '\{(event|never):' "$file" || flags+=(--no-kernel)
	timeout -k 30 150 "$lndtrace" run "lustre/$1" "${hosts[@]}" "${flags[@]}" &>"$tmp/out" || status=$?
	cat "$tmp/out"
	[[ $1 != flushed-regions ]] || has <(dmesg && ssh -n guest2 dmesg) "doesn't match mr key"
	if [[ $2 == passes ]]; then
		((status == 0))
	else
		((status == 1 && $(grep -c '^ *MISSED' "$tmp/out") == 1)) &&
			[[ $(grep -A1 '^ *MISSED' "$tmp/out") =~ ${symptoms[$1]} ]]
	fi
}

# The next drill must not start with an NI that this one's fault has left down.
revive_after() {
	case $1 in
	LU-20093) lnet_revive 192.0.2.1@o2ib ;;
	LU-16563 | device-fatal) lustre_is_before 2.17 || ssh -n guest2 lnetctl net set --nid "$server" --health 1000 ;;
	esac
}

run_drills() {
	local rows row drill verdict site wrong=()

	mapfile -t rows < <(verdicts)
	for row in "${rows[@]}"; do
		read -r drill verdict <<<"$row"
		site=direct
		! grep -q '^  router:' "inject/drills/lustre/${drill,,}.yaml" || site=routed
		[[ $drill != flushed-regions ]] || site=spoilt
		[[ $site == "$LAB_SITE" ]] || continue
		echo "== $drill $verdict, by the table ($SECONDS s)"
		gives "$drill" "$verdict" || { wrong+=("$drill") && show_guests; }
		revive_after "$drill"
	done
	((!${#wrong[@]})) || fail "not as $table says: ${wrong[*]}"
}

if [[ -z ${LAB_GUEST:-} ]]; then
	[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
	[[ -n $(verdicts) ]] || skip "$table has no column for Lustre $(lustre_version)"
	diff <(verdicts | awk '{ print tolower($1) }' | sort) <(basename -s .yaml inject/drills/lustre/* | sort) ||
		fail "$table does not have a row for each drill"
	declare -A guests=([direct]=2 [spoilt]=2 [routed]=3)
	status=0
	for site in ${LAB_SITE:-direct spoilt routed}; do
		(LAB_SITE=$site in_lab_with_lustre --guests "${guests[$site]}") || status=$?
	done
	exit $status
fi

in_lab_with_lustre
"start_$LAB_SITE"
lustre_load lnet_selftest rpc_timeout=7
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0
share_logins
lnet_connect "$server"
eventually 60 lnetctl discover "$server" >/dev/null
run_drills
