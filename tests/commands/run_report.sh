#!/bin/bash
# What run says of each fault, on the simulator, whose figures are known; and the page's file.
. tests/lib.sh

# drill EXPECTATION...: a port error that costs nothing, then both rails held for 1 s.
drill() {
	cat >"$tmp/drill.yaml" <<END
name: <b>held</b>
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic: [{from: client, to: server, size: 8KiB, rate: 128/s}]
steps:
  - {at: 1s, inject: port-err, target: 192.0.2.1@o2ib, for: 1s}
  - {at: 4s, inject: hold-completions, target: client, for: 1500ms}
duration: 7s
expect:
$(printf '  - %s\n' "$@")
END
}

# verdicts STATUS FILTER: it holds of the steps.
verdicts() {
	expect "$1" "$lndtrace" run "$tmp/drill.yaml" --json --junit "$tmp/junit" --report "$tmp/page"
	holds "$tmp/out" "def near(\$n): . > \$n * 0.97 and . < \$n * 1.03; .[-1].steps | $2"
}

drill '{failed: 0}'
verdicts 0 'all(.verdict == "passed" and .failed == 0 and .corrupt == 0 and .recovered)
	and (.[0] | .notice_ms == 0 and .max_stall_ms < 1 and .rail == "went-idle" and
		all(.bytes_per_sec_before, .bytes_per_sec_during, .bytes_per_sec_after; near(1048576)))
	and (.[1] | (.max_stall_ms | near(1500)) and .bytes_per_sec_during == 0)'
has "$tmp/junit" 'tests="3" failures="0" errors="0" skipped="0"'
has "$tmp/junit" 'name="1. port-err on client 192.0.2.1@o2ib"'
has "$tmp/page" 'An operation froze for 1.5 s'
has "$tmp/page" 'on the simulator'
lacks "$tmp/page" '<b>held|https?:|src='

# A limit that is missed fails the fault that went beyond it, and no other.
drill '{max_stall: 1s}'
verdicts 1 'map(.verdict) == ["passed", "failed"]'
has "$tmp/junit" 'tests="3" failures="2"'
has "$tmp/junit" '<failure message="the load stalled for 1.5 s, and the limit is 1 s"'
drill '{never: ni-down, nid: 192.0.2.1@o2ib}'
verdicts 1 'map(.verdict) == ["failed", "passed"]'

# Where no fault can be told from another, none has passed.
drill '{event: timeout, times: 99}'
verdicts 1 'all(.verdict == "not-known")'
has "$tmp/junit" 'tests="3" failures="1" errors="0" skipped="2"'
has "$tmp/page" '<code>\{event: timeout, times: 99\}</code> was missed'

# With no load, its figures are not known.
drill '{ni: all, state: up}'
sed -i '/^traffic/d; s/for: 1500ms/&, optional: true/' "$tmp/drill.yaml"
verdicts 0 'all(has("max_stall_ms") or has("failed") or has("corrupt") or has("bytes_per_sec_before") | not)'

# The page is always this run's, and takes no other file's place.
echo 'nodes: 3' >"$tmp/mistyped.yaml"
expect 2 "$lndtrace" run "$tmp/mistyped.yaml" --report "$tmp/page"
has "$tmp/page" 'NOT RUN.*mistyped.yaml:1'
echo '<!DOCTYPE html><p>Notes' >"$tmp/other.html"
expect 2 "$lndtrace" run lid-change --report "$tmp/other.html"
has "$tmp/err" "is not a page of lndtrace's"
expect 2 "$lndtrace" run lid-change --report "$tmp/new" --junit "$tmp/new"
has "$tmp/err" 'is another output'
expect 2 "$lndtrace" run lid-change --report "$tmp/new" -o "$tmp/new"
[[ ! -e $tmp/new ]] || fail "a refused run left a file"
expect 2 "$lndtrace" run lid-change demo --report "$tmp/page"
has "$tmp/err" 'of one drill'
