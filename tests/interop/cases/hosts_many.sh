#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A range of hosts as one node: three senders share an lst session.
. tests/interop/lib.sh
in_lab_with_lustre --guests 4

lnet_start 'o2ib(rail0)'
lustre_load lnet_selftest
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0

cat >"$tmp/drill.yaml" <<END
nodes: {oss: {kind: kernel}, cn: {kind: kernel, host: "guest[2-4]"}}
traffic: [{from: cn, to: oss, op: get, size: 16KiB}]
steps: [{at: 3s, inject: lid-change, target: cn, settle: 30s}]
duration: 5s
expect:
  - {event: fault-start, host: cn-3, nid: 192.0.2.4@o2ib, times: 1}
  - {rail: cn-1/1, before: busy}
  - {rail: cn-2/1, before: busy}
  - {rail: cn-3/1, before: busy}
  - {delivered: ">0", failed: 0, corrupt: 0}
END
expect 0 "$lndtrace" run "$tmp/drill.yaml" --yes --no-kernel
cat "$tmp/out"
