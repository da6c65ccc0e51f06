#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# rehearse with lst, through ssh: it asks first, and a port error passes where the NI comes back.
. tests/interop/lib.sh
in_lab_with_lustre --guests 2

lnet_start 'o2ib(rail0) o2ib1(rail1)'
lustre_load lnet_selftest rpc_timeout=10
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0
lnet_connect 192.0.2.2@o2ib
lnet_connect 198.51.100.2@o2ib1

rehearse=("$lndtrace" rehearse --server guest2 --client guest1 --size 64KiB --inflight 4
	--baseline 3s --recover-within 20s)

expect 2 "${rehearse[@]}" --rails server --faults port-err,silent
cat "$tmp/out"
has "$tmp/out" '^4\. blackhole for 30 s on rxe1/1 of guest2 would hit'
has "$tmp/out" 'NI +198.51.100.2@o2ib1'
has "$tmp/err" 'no terminal to ask on; --yes'

expect 0 "${rehearse[@]}" --rails server --faults port-err --dry-run --json
holds "$tmp/out" 'map(.nids) == [["192.0.2.2@o2ib"], ["198.51.100.2@o2ib1"]] and all(.host == "guest2")'

# Recovery waits for the RPCs that were lost, which fail only when they time out.
expect 0 "${rehearse[@]}" --rails 192.0.2.1@o2ib --faults drop=500ms --inflight 32 --recover-within 40s --yes --json
tail -n 1 "$tmp/out" | jq -c '.steps[]' | tee "$tmp/faults"
holds "$tmp/faults" '.[0] | .failed > 0 and .recovery_ms > 8000 and .bytes_per_sec_after > 0'

"${rehearse[@]}" --faults port-err=4s --yes --junit "$tmp/junit.xml" | tee "$tmp/run" || status=$?
has "$tmp/run" '^ +time to notice: [0-9]'
if [[ $(lustre_version) == 2.17.0 ]]; then
	has "$tmp/run" 'FAILED +1\. port-err on client 192.0.2.1@o2ib'
	has "$tmp/run" LU-20093
	has "$tmp/junit.xml" 'tests="5" failures="2" errors="0" skipped="3"'
	exit
fi
((${status:-0} == 0)) || fail "it exited $status"
has "$tmp/junit.xml" 'tests="5" failures="0" errors="0"'
has "$tmp/run" 'passed +1\. port-err on client'
