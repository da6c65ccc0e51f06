#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# rehearse --dir on a mounted Lustre reports what is there: no corrupt byte, a freeze on a silent
# rail and, on 2.17.0, an NI that stays down.
# LAB_KEEP names a folder in which to leave the drill, the page and the record of the run.
# With LAB_RAILS=client,server that is the README's.
. tests/interop/lib.sh
[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
. tests/interop/file_system.sh
if [[ -z ${LAB_GUEST:-} ]]; then
	(in_lab_with_file_system --guests 2 --memory 2048 --timeout 900) || status=$?
	[[ -z ${LAB_KEEP:-} ]] || cp "$tmp"/rehearsal.* "$LAB_KEEP"
	exit "${status:-0}"
fi

start_dual_rail_site
[[ $LAB_GUEST == 1 ]] || exit 0
mount_lustre 192.0.2.2@o2ib:/scratch /run/scratch

kept=$LAB_SHARED/rehearsal
# More in flight, or more breaks, can leave Soft-RoCE unsound: see flushed-regions in docs/lustre-drills.md.
rehearse=("$lndtrace" rehearse --server guest2 --client guest1 --dir /run/scratch --inflight 1
	--faults 'silent=20s,port-err=5s' --baseline 6s --rails "${LAB_RAILS:-192.0.2.1@o2ib}")

expect 0 "${rehearse[@]}" --print
cp "$tmp/out" "$kept.yaml"
"${rehearse[@]}" --yes --json --stats --report "$kept.html" --junit "$kept.xml" >"$tmp/run" || status=$?
grep -v '"event":"[a-z]*-stats"' "$tmp/run" >"$kept.jsonl"
tail -n 1 "$kept.jsonl" | jq -c '.steps[]?, .not_run // empty' | tee "$tmp/faults"

rails=1
[[ ${LAB_RAILS:-} != client,server ]] || rails=4
holds "$tmp/faults" "length == $((2 * rails))"
holds "$tmp/faults" 'all(.[:length / 2 + 1][]; .corrupt == 0 and .failed == 0 and .bytes_per_sec_before > 0)'
holds "$tmp/faults" 'all(.[:length / 2][]; .verdict == "passed" and .recovered)'
holds "$tmp/faults" 'all(.[:length / 2][]; .fault == "blackhole" and .noticed and .max_stall_ms > 8000)'
holds "$tmp/faults" '.[length / 2] | .fault == "port-err" and .rail == "went-idle" and .bytes_per_sec_during > 0'
[[ -z $(ls -A /run/scratch) ]] || fail "it left: $(ls -R /run/scratch)"
[[ $(lustre_version) == 2.17.0 ]] || exit "${status:-0}"

((${status:-0} == 1)) || fail "it exited ${status:-0}"
holds "$tmp/faults" '.[length / 2] | .verdict == "failed" and .recovered == false and (.reason | test("LU-20093"))'
((rails == 1)) || holds "$tmp/faults" 'all(.[5:][]; .verdict == "not-run")'
expect 1 "${rehearse[@]}" --yes
has "$tmp/err" '192.0.2.1@o2ib on guest1 is down before any fault'
