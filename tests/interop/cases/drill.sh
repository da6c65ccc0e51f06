#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill whose node is this host's LNet: a faked port error takes its NI down.
. tests/interop/lib.sh
in_lab_with_lustre --guests 1

lnet_start 'o2ib(rail0) o2ib1(rail1)'

# The kernel's events are its node's, and cannot be called absent unless they are traced.
cat >"$tmp/never.yaml" <<END
nodes: {oss: {kind: kernel, nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}}
steps: [{at: 200ms, inject: lid-change, target: 192.0.2.1@o2ib}]
duration: 1s
expect: [{never: lid-change, host: oss}, {ni: all, state: up}, {rail: 198.51.100.1@o2ib1, after: idle}]
END
expect 3 "$lndtrace" run "$tmp/never.yaml" --on verbs --yes --no-kernel
has "$tmp/err" "about the kernel's events"
expect 1 "$lndtrace" run "$tmp/never.yaml" --on verbs --yes --no-strict-timing
has "$tmp/out" 'MISSED \{never: lid-change'
has "$tmp/out" 'ok +\{ni: all, state: up\} +all are up'
has "$tmp/out" 'seen: no traffic to carry'

cat >"$tmp/kernel.yaml" <<END
nodes:
  lnet: {kind: kernel, nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  prober: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: prober, to: lnet, op: ping, rate: 10/s}
steps:
  - {at: 1s, inject: port-err, target: 192.0.2.1@o2ib, for: 10s}
duration: 3s
expect:
  - {ni: 192.0.2.1@o2ib, state: up, at: 500ms}
  - {event: port-err, source: kernel, nid: 192.0.2.1@o2ib, injected: true}
  - {ni: 192.0.2.1@o2ib, state: down, at: 2s}
  - {ni: 198.51.100.1@o2ib1, state: up, at: 2s}
  - {delivered: ">0", failed: 0}
END
expect 3 "$lndtrace" run "$tmp/kernel.yaml" --on verbs --no-kernel
has "$tmp/err" 'add --yes'
expect 0 "$lndtrace" run "$tmp/kernel.yaml" --on verbs --yes --no-strict-timing
cat "$tmp/out"

# Both rails at once would cut the host off.
sed -i 's/target: 192.0.2.1@o2ib/target: lnet/' "$tmp/kernel.yaml"
expect 3 "$lndtrace" run "$tmp/kernel.yaml" --on verbs --yes
has "$tmp/err" 'last .*rail'

# "all" covers the kernel's NIs. Lustre 2.17.0 leaves one down after a fatal error, so this is last.
lnet_stop
lnet_start 'o2ib(rail0) o2ib1(rail1)'
"$lndtrace" run tests/data/unproven/kernel-ni-all.yaml --on verbs --yes --no-strict-timing >"$tmp/all" || true
cat "$tmp/all"
if lnetctl net show | grep -q 'status: down'; then
	has "$tmp/all" 'MISSED \{ni: all, state: up\}'
	has "$tmp/all" 'seen: 192.0.2.1@o2ib is down'
	has "$tmp/all" '^FAILED'
else
	has "$tmp/all" 'all are up'
fi
