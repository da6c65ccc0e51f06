#!/bin/bash
# The timeline of run --report, in a real browser.
. tests/browser.sh

# A host that falls silent at a fault, and is known to be lost 2 s later, is marked when last heard.
cat >"$tmp/lost.yaml" <<END
nodes: {cn: {kind: kernel, host: n1}, oss: {kind: kernel, host: n2}}
traffic: [{from: cn, to: oss}]
steps: [{at: 300ms, inject: qp-error, target: oss/1}]
duration: 1m
END
AFTER_FAULT='sleep 2; exit' expect 1 "$lndtrace" run "$tmp/lost.yaml" --launch tests/support/scripted-agent \
	--json --report "$tmp/page"
holds "$tmp/out" 'map(select(.event == "blind") | [.host, .name, .cause]) == [["oss", "n2", "host lost"]]'
probe "$tmp/page" <<'END'
  const time = kind => +all(`a[title^="${kind}:"]`)[0].style.getPropertyValue('--t');
  const found = {
    lanes: all('a.bad[title^="blind:"]').map(mark => mark.closest('.lane').querySelector('b').textContent),
    afterFault: time('blind') - time('fault-start'),
  };
END
holds "$tmp/found" '.[0] | .lanes == ["192.0.2.2@o2ib", "198.51.100.2@o2ib1"] and (.afterFault | fabs) < 1'

# Hours of quiet, with a long fault that passes and, much later, two of which the second fails.
cat >"$tmp/long.yaml" <<END
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic: [{from: client, to: server, size: 8KiB, rate: 2/s}]
steps:
  - {at: 1h, inject: port-err, target: client/1, for: 5m}
  - {at: 2h, inject: port-err, target: client/1, for: 10s}
  - {at: 7230s, inject: hold-completions, target: client, for: 15s}
duration: 4h
expect: [{max_stall: 1s}]
END

# opens STATUS: $tmp/found has the seconds in view at first, after the last fault's button, and in all.
opens() {
	expect "$1" "$lndtrace" run "$tmp/long.yaml" --report "$tmp/page"
	probe "$tmp/page" <<'END'
  const range = () => [view[0], view[0] + view[1]];
  const bars = all('.traffic').map(bar => ['--t', '--w'].map(name => +bar.style.getPropertyValue(name)));
  const found = {first: range(), bar: Math.max(...bars.filter(([t]) => t > 7160 && t < 7260).map(([, w]) => w))};
  all('#band-3 button')[0].click();
  found.fault = range();
  all('#views button')[0].click();
  found.whole = range();
END
}
opens 1
holds "$tmp/found" '.[0].first | 7150 < .[0] and .[0] < 7190 and 7255 < .[1] and .[1] < 7300'
holds "$tmp/found" '.[0].fault | 7200 < .[0] and .[0] < 7230 and 7245 < .[1] and .[1] < 7300'
holds "$tmp/found" '.[0] | .bar > 0 and .bar < 8 and .whole[0] <= 0 and .whole[1] >= 14400'
sed -i 's/max_stall: 1s/failed: 0/' "$tmp/long.yaml"
opens 0
holds "$tmp/found" '.[0].first | 3500 < .[0] and .[0] < 3590 and 3910 < .[1] and .[1] < 4000'
