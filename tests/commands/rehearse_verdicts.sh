#!/bin/bash
# Which fault of a rehearsal is blamed for what. Its hosts are scripts, and the cases run side by side.
# shellcheck disable=SC2016 # the agents expand them
. tests/lib.sh
[[ ! -e /sys/module/lnet ]] || skip "this machine has LNet"

declare -A runs
export AFTER_FAULT='faults=$((${faults:-0} + 1)) ticks=0'

# start NAME EACH_TICK [FLAG]...: two faults on the server, n2.
start() {
	EACH_TICK="ticks=\$((\${ticks:-0} + 1)) moment=\$1:\${faults:-0}:\$ticks; $2" \
		background "$lndtrace" rehearse --server n2 --client n1 --launch tests/support/scripted-agent \
		--faults qp-error --rails server --baseline 2s --recover-within 8s --yes --json "${@:3}" \
		>"$tmp/$1" 2>/dev/null
	runs[$1]=$!
}

# ends NAME STATUS VERDICTS [CONDITION]
ends() {
	expect "$2" wait "${runs[$1]}"
	holds "$tmp/$1" ".[-1] | (.steps | map(.verdict) | join(\" \")) == \"$3\" and (${4:-true})"
}

error='event completion-error "\"peer\":\"$peer\""'
start elsewhere 'bytes=1000000000' --dir /mnt/other
start evicted '[[ $moment != n2:2:2 ]] || event eviction "\"count\":1"' --dir /mnt/scratch
start asserted '[[ $moment != n2:1:2 ]] || event assertion "\"count\":1"'
start early '[[ $moment != n1:0:3 ]] || event assertion "\"count\":1"'
start rotten '[[ $moment != n2:0:6 ]] || say "\"load\":0,\"began\":$now,\"corrupt\":1"' --rails 192.0.2.2@o2ib
start breaking "peer=192.0.2.1@o2ib; ((!\${faults:-0} || ticks % 5)) || $error"
start stranger "peer=192.0.2.9@o2ib; ((!\${faults:-0} || ticks % 5)) || $error"
start late-down '[[ $moment != n2:1:10 ]] || up=false'
start dying '[[ $moment != n2:1:2 ]] || exit'
start uncounted hits=null --faults drop=1s --rails 192.0.2.2@o2ib

ends elsewhere 1 'failed failed' '.steps[0].reason == "the load did not use this rail"'
ends evicted 1 'passed failed' '.steps[1].reason == "eviction on server"'
ends asserted 1 'failed passed'
ends early 1 'passed passed' '.passed == false'
ends rotten 1 passed '.passed == false and .corrupt == 1'
ends breaking 1 'failed not-run' '.steps[0].reason | test("came back [0-9]+ times, last as: completion-error on server")'
ends stranger 0 'passed passed'
ends late-down 1 'failed not-run' '.steps[0] | .recovered == false and (.reason | test("192.0.2.2@o2ib on server is down"))'
ends dying 1 'failed not-run' '.steps[0] | (.reason | test("n2 was lost")) and (has("failed") or has("max_stall_ms") or has("noticed") | not)'
ends uncounted 1 failed '.steps[0].reason | test("what drop hit is not known")'

# Steps on one line are told apart.
cat >"$tmp/drill.yaml" <<'END'
nodes: {a: {nids: [10.0.0.1@o2ib]}, b: {nids: [10.0.0.2@o2ib]}}
traffic: [{from: a, to: b, rate: 100/s}]
steps: [{at: 1s, inject: qp-error, target: a}, {at: 3s, inject: reject, target: b, for: 1s}]
duration: 5s
END
expect 1 "$lndtrace" run "$tmp/drill.yaml" --json --junit "$tmp/junit"
holds "$tmp/out" '.[-1].steps | map(.verdict) == ["passed", "failed"]'
sed -i 's/target: a}/target: a, steady: 1s}/' "$tmp/drill.yaml"
expect 2 "$lndtrace" run "$tmp/drill.yaml"
has "$tmp/err" "add 'settle'"
