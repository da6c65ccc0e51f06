#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# lndtrace run on the simulator: verdicts, exit statuses and outputs.
. tests/lib.sh

example=inject/drills/port-err-failover.yaml

# A shipped drill is found by name from any folder.
expect 0 env -C "$tmp" "$lndtrace" run port-err-failover
has "$tmp/out" 'client +ni-down .*192\.0\.2\.1@o2ib'
has "$tmp/out" '^PASSED port-err-failover on sim'
lacks "$tmp/out" $'\e'
expect 0 "$lndtrace" run - --json --seed 9 -o "$tmp/recording" <"$example"
holds "$tmp/out" '.[-1] | .passed and .sent == 250 and .delivered == 250 and .seed == 9 and
	.failed + .lost + .duplicated + .corrupt == 0 and .max_stall_ms < 10 and .resent >= 0'
holds "$tmp/out" '.[:-1] | all(.event and .time and .host) and any(.event == "failover")'
expect 0 "$lndtrace" show "$tmp/recording" --event ni-up
has "$tmp/out" 'ni-up .*192\.0\.2\.1@o2ib'
expect 0 "$lndtrace" run "$example" --json --stats
holds "$tmp/out" 'any(.event == "ni-stats")'

expect 0 "$lndtrace" run --list
has "$tmp/out" '^port-err-failover +A port error'
has "$tmp/out" '^lustre/LU-20093 +After a port error'
# Those for Lustre's own nodes are listed, and are run only when they are asked for.
expect 0 "$lndtrace" run --list '*'
lacks "$tmp/out" '^lustre/'
expect 3 "$lndtrace" run 'lustre/router-*'
has "$tmp/out" '^NOT RUN +lustre/router-hold'
expect 2 "$lndtrace" run lustre/qp-eror
has "$tmp/err" "did you mean 'lustre/qp-error'"
expect 0 "$lndtrace" run --list --json
holds "$tmp/out" 'all(.description != "") and ([.[].drill | select(test("^(LU-|b2)"))] | length) >= 19'

# A false expectation is named, with what was seen instead.
sed 's/during: idle/during: busy/; s/^name: .*/name: <wrong> \& "quoted"/' "$example" >"$tmp/false.yaml"
expect 1 "$lndtrace" run "$tmp/false.yaml"
has "$tmp/out" 'MISSED \{rail: 192.0.2.1@o2ib, before: busy, during: busy.*false.yaml:14'
has "$tmp/out" 'seen: busy \(.*\), idle \('

# Among many, only one that fails shows its timeline, and one that cannot run is no pass.
sed 's/for: 2s/for: 2s, via: module/' "$example" >"$tmp/module.yaml"
expect 1 "$lndtrace" run lid-change "$tmp/false.yaml" "$tmp/module.yaml" --junit "$tmp/junit.xml"
has "$tmp/out" 'client +ni-down'
lacks "$tmp/out" 'client +lid-change'
has "$tmp/out" '^NOT RUN .*kernel module'
has "$tmp/out" '^3 drills on sim: 1 passed, 1 failed, 1 not run'
has "$tmp/junit.xml" 'tests="5" failures="2" errors="0" skipped="1"'
has "$tmp/junit.xml" 'name="&#60;wrong&#62; &#38; &#34;quoted&#34;"'
has "$tmp/junit.xml" '<failure type="rail" message="\{rail'
expect 3 "$lndtrace" run lid-change "$tmp/module.yaml" --json
holds "$tmp/out" '.[-1] | .passed == false and .drills_not_run == 1'

# A slip in any drill stops all of them before they start.
sed 's/inflight/inflihgt/' "$example" >"$tmp/slip.yaml"
expect 2 "$lndtrace" run lid-change "$tmp/slip.yaml"
has "$tmp/err" "slip.yaml:7: unknown key 'inflihgt'; did you mean 'inflight'"
[[ ! -s $tmp/out ]] || fail "a drill ran despite the slip"
expect 2 "$lndtrace" run port-err-failovr
has "$tmp/err" "did you mean 'port-err-failover'"
expect 2 "$lndtrace" run "$tmp/absent.yaml"
has "$tmp/err" 'No such file'
expect 2 "$lndtrace" run "$example" --on rdma
expect 2 "$lndtrace" run "$example" --junit "$tmp/absent/junit.xml"
expect 2 "$lndtrace" run

# No RDMA port has these addresses, whatever the machine.
sed 's/192\.0\.2\./240.0.2./g; s/198\.51\.100\./240.51.100./g' "$example" >"$tmp/nowhere.yaml"
expect 3 "$lndtrace" run "$tmp/nowhere.yaml" --on verbs --no-kernel
has "$tmp/err" 'no RDMA (device|port)'

# Every shipped drill, the one with 10,000 clients included, within 4 GiB.
ulimit -v $((4 << 20))
expect 0 "$lndtrace" run inject/drills
has "$tmp/out" '^PASSED +reconnect-10000 +60000 sent'
