#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Generated settings, valid and broken, are loaded into Lustre, which must do as check predicts.
# LND_SECONDS ends a run early, and the next carries on. LND_RECORD=1 stores the answers for
# tests/commands/check_kernel.sh to replay.
. tests/interop/lib.sh
. tests/settings/lib.sh

describe_lnet() {
	local name

	lnetctl net show -v
	echo "$(</sys/kernel/debug/lnet/routes)"
	echo "$(</sys/kernel/debug/lnet/buffers)"
	for name in lnet_{transaction_timeout,retry_count,health_sensitivity} \
		lnet_{peer_discovery_disabled,drop_asym_route,response_tracking}; do
		echo "option $name $(<"/sys/module/lnet/parameters/$name")"
	done
}

# Every guest has the same addresses, and a dial to any gateway fails at once.
isolate() {
	local netdev address

	while read -r _ netdev _ address _; do
		ip address flush "$netdev"
		ip address add "$address" dev "$netdev"
		ip route add unreachable "${address%.*}.192/26"
	done <<<"$addresses"
}

answer_seeds() {
	local seed folder

	isolate
	lustre_on_tmpfs
	for ((seed = LAB_GUEST; seed <= seeds && $(printf '%(%s)T') < LND_UNTIL; seed += ${LAB_GUESTS:?})); do
		folder=$LAB_SHARED/$seed
		[[ ! -e $folder/done ]] || continue
		if start_lnet "$folder" >"$folder/log" 2>&1; then
			describe_lnet
		fi >"$folder/answer"
		: >"$folder/done"
		stop_lnet
	done
}

count_answers() {
	find "$work" -name 'done' | wc -l
}

if [[ -n ${LAB_GUEST:-} ]]; then
	in_lab_with_lustre
	answer_seeds
	exit
fi

[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
release=$(lustre_release)
work=$PWD/build/settings-$release-$(cksum <tests/settings/generate.awk | cut -d' ' -f1)
generate "$work"
strip_modules "$work"
# With a bad ib_mtu and a route, this release panics on its first ping of the gateway.
[[ $release != 2.15.* ]] || { echo unanswered >"$work/100/answer" && : >"$work/100/done"; }
export LND_UNTIL=$(($(date +%s) + ${LND_SECONDS:-1500}))
# Most of a guest's time is LNet's waiting as it stops, so several share the seeds.
(($(count_answers) == seeds)) ||
	(in_lab_with_lustre --guests "${LND_GUESTS:-4}" --memory 640 --shared "$work" --timeout $((${LND_SECONDS:-1500} + 40)))

(($(count_answers) == seeds)) || skip "$(count_answers) of $seeds seeds are answered; run it again for the rest"
(cd "$work" && awk -f "$OLDPWD/tests/settings/facts.awk" $(seq -f %g/answer $seeds)) | sort -n >"$work/answers"
[[ -z ${LND_RECORD:-} ]] || cp "$work/answers" "tests/data/settings/answers-$release.txt"
agrees "$work" "$release" "$work/answers"
[[ -n ${LND_RECORD:-} ]] || rm -r "$work"
