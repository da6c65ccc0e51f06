#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The verbs transport keeps the promises of <lnd/transport.h> on both kernels, and libfabric's
# verbs provider carries traffic.
. tests/lab/lib.sh
in_lab_on_both_kernels
. tests/serve.sh

build/tests/programs/verbs_conformance
as_nobody build/tests/programs/verbs_pinning

# Debian's libfabric loads libpsm2. When that cannot time the processor, it parses this line with
# AVX instructions, which the emulator lacks.
grep -v '^cpu MHz' /proc/cpuinfo >"$tmp/cpuinfo"
mount --bind "$tmp/cpuinfo" /proc/cpuinfo

# The first request is rejected for its depth, so connection data passes in all three messages.
provider=(--on ofi --provider verbs)
serve_start 192.0.2.2@o2ib "${provider[@]}"
client=(192.0.2.2@o2ib --nid 192.0.2.1@o2ib --timeout 60s "${provider[@]}")
expect 0 "$lndtrace" ping "${client[@]}" --json --peer-credits 32
holds "$tmp/out" 'any(.reason == "queue-depth") and last.queue_depth == 8'
expect 0 "$lndtrace" bench "${client[@]}" --check --count 20 --size 64KiB
serve_stop 0
