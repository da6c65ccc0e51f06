#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill with file I/O on a mounted Lustre, across two hosts.
. tests/interop/lib.sh
[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
. tests/interop/file_system.sh
in_lab_with_file_system --guests 2 --memory 2048

load lnet 'networks="o2ib(rail0),o2ib1(rail1)"'
load ko2iblnd
lnetctl lnet configure --all
load_lustre
on_guest 2 start_servers 192.0.2.2@o2ib
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0

cat >"$tmp/drill.yaml" <<END
nodes: {client: {kind: kernel}, server: {kind: kernel, host: guest2}}
traffic: [{from: client, op: file, dir: /run/scratch, size: 1MiB, inflight: 2}]
steps: [{at: 3s, inject: port-err, target: client/1, for: 4s, settle: 30s}]
duration: 10s
expect:
  - {rail: client/1, before: busy, during: idle}
  - {never: eviction}
  - {delivered: ">0", failed: 0, corrupt: 0}
END
expect 3 "$lndtrace" run "$tmp/drill.yaml" --yes --no-kernel
has "$tmp/err" '/run/scratch is not on Lustre'

mount_lustre 192.0.2.2@o2ib:/scratch /run/scratch
echo mine >/run/scratch/other
expect 0 "$lndtrace" run "$tmp/drill.yaml" --yes --no-strict-timing
cat "$tmp/out"
[[ $(ls -A /run/scratch) == other && $(</run/scratch/other) == mine ]] || fail "it left: $(ls -R /run/scratch)"

# 2.17.0 leaves an NI down after a fatal error (LU-20093), so the next step must be skipped.
# An eviction by hand shows that one is seen.
cat >"$tmp/drill.yaml" <<END
nodes: {client: {kind: kernel}, server: {kind: kernel, host: guest2}}
traffic: [{from: client, op: file, dir: /run/scratch, size: 1MiB}]
steps:
  - {at: 1s, inject: device-fatal, target: client/1, for: 1s, settle: 12s}
  - {at: 3s, inject: port-err, target: client/2, for: 1s}
duration: 5s
expect: [{never: eviction}]
END
background "$lndtrace" run "$tmp/drill.yaml" --yes --no-kernel >"$tmp/run"
eventually 60 grep -q device-fatal "$tmp/run"
ssh guest2 lctl set_param obdfilter.scratch-OST0000.evict_client=nid:192.0.2.1@o2ib
wait $! && fail "it passed: $(<"$tmp/run")"
cat "$tmp/run"
has "$tmp/run" 'MISSED \{never: eviction\}'
if [[ $(lustre_version) == 2.17.0 ]]; then
	has "$tmp/run" 'after device-fatal, 192.0.2.1@o2ib on client is down'
	lacks "$tmp/run" port-err
fi
[[ $(ls -A /run/scratch) == other ]] || fail "it left: $(ls -R /run/scratch)"
