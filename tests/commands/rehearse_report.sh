#!/bin/bash
# The reports of a rehearsal that was recorded on Lustre 2.17.0, with the page in a real browser.
. tests/browser.sh

xz -dc tests/data/rehearsal/2.17.0.jsonl.xz >"$tmp/run"
replay() {
	TZ=UTC expect 0 build/tests/programs/replay_drill tests/data/rehearsal/2.17.0.yaml "$@"
}

replay "$tmp/run" json
holds "$tmp/out" '.[0].steps | map(.verdict) == [(range(4) | "passed"), "failed", (range(3) | "not-run")]
	and all(.[:5][]; .corrupt == 0 and .failed == 0)
	and all(.[:4][]; .fault == "blackhole" and (.notice_ms / 1000 | round) == 14 and .rail == "went-idle")
	and (.[0].max_stall_ms / 1000 | round) == 14
	and (.[4] | .recovered == false and (.reason | test("LU-20093")))'

# The second rail's connections go on breaking, and the last fault's long stall is their doing.
holds "$tmp/out" '.[0].steps[:5] | map(.relapsed) == [null, true, null, true, null]'
replay "$tmp/run" text
has "$tmp/out" "froze for 65 s. Fault 4's rail had errors"

# Time in which the load was stuck, right up to the end, counts in its throughput.
jq -c 'if .history then .history.load |= .[:430] + (.[430:-1] | map([0, 0, 0, 0, 0])) + [[0, 0, 0, 0, 6e10]] else . end' \
	"$tmp/run" >"$tmp/stuck"
replay "$tmp/stuck" json
holds "$tmp/out" '.[0].steps[4] | .bytes_per_sec_after < .bytes_per_sec_before / 5'

# What an untraced host did not report may still have happened.
grep -v '"event":"\(ni-down\|health\)"' "$tmp/run" >"$tmp/unnoticed"
replay "$tmp/unnoticed" json
holds "$tmp/out" '.[0].steps[4].noticed == false'
sed 's/"traced":true/"traced":false/g; s/"hostname":"guest2"/"hostname":"<img src=x>"/' "$tmp/unnoticed" >"$tmp/odd"
replay "$tmp/odd" json
holds "$tmp/out" '.[0].steps[4] | has("noticed") | not'
replay "$tmp/odd" page
lacks "$tmp/out" '<img'

replay "$tmp/run" junit
xmllint --noout "$tmp/out"
has "$tmp/out" 'tests="9" failures="2" errors="0" skipped="3"'

replay "$tmp/run" page
probe "$tmp/out" <<'END'
  const found = {
    verdict: texts('#verdict strong, #verdict li:first-child'),
    silent: texts('#band-1 td'),
    lanes: texts('.lane b'),
    injections: all('.injection').length,
    longest: Math.max(...all('.injection').map(bar => +bar.style.getPropertyValue('--w'))),
    hosts: texts('#hosts tbody tr'),
    fits: document.documentElement.scrollWidth <= innerWidth,
  };
  all('#band-1 button')[0].click();
  found.zoomed = texts('.axis span');
END
holds "$tmp/found" '.[0].verdict | .[0] == "FAILED" and (.[1] | test("^5. port-err on client.*LU-20093"))'
holds "$tmp/found" '.[0].silent | .[4] == "13.7 scompletion-error, client" and .[11] == "went idle"'
holds "$tmp/found" '.[0] | .lanes[:3] == ["Faults", "Load", "192.0.2.1@o2ib"] and .fits'
holds "$tmp/found" '.[0] | .injections == 5 and .longest < 21 and (.zoomed | index("21:18:50"))'
holds "$tmp/found" '.[0].hosts | index("Lustre2.17.02.17.0") and index("ko2iblnd.timeout5050")'
