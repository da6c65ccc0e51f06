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
