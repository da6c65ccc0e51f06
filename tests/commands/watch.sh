#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What watch and doctor say to bad options, and on a machine that cannot trace. Nothing is attached.
. tests/lib.sh

refused() {
	expect 2 "$lndtrace" watch "${@:2}"
	has "$tmp/err" "$1"
}

refused "did you mean 'port-err'" --event port-er
refused 'has no net' --nid 192.0.2.1
refused '--duration' --duration 5
refused 'buffer must be from 64 KiB to 1 GiB' --buffer 1KiB
refused 'nothing to trace' --no-kernel
refused 'add --pid' --stats
refused 'add -o FILE' --max-size 1MiB
refused 'at least 16 KiB' -o "$tmp/recording" --max-size 1
refused '--pid' --pid 0
[[ ! -e $tmp/recording ]] || fail "a refused command made a file"

unprivileged=()
((EUID != 0)) || unprivileged=(setpriv --bounding-set -all --inh-caps -all)
expect 3 "${unprivileged[@]}" "$lndtrace" watch
has "$tmp/err" 'CAP_BPF and CAP_PERFMON.*use sudo'
[[ -e /sys/class/infiniband ]] || has "$tmp/err" 'no RDMA stack.*modprobe rdma_rxe'
[[ ! -s $tmp/out ]] || fail "an error went to standard output"

expect 1 "${unprivileged[@]}" "$lndtrace" doctor --json
holds "$tmp/out" 'map(.check) | contains(["kernel", "btf", "rights", "lockdown", "modules", "device",
	"locked-memory", "lnet", "hooks"])'
holds "$tmp/out" 'map(select(.status == "problem")) | any(.check == "rights") and all(.fix | length > 0)'
expect 1 "${unprivileged[@]}" "$lndtrace" doctor
has "$tmp/out" '^problem +rights'
has "$tmp/out" '^ +fix: use sudo'
