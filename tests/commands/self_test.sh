#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# doctor --self-test where there is nothing to try: each check is answered, and is in the manual.
. tests/lib.sh

unshare -rm true 2>"$tmp/err" || skip "cannot make namespaces: $(<"$tmp/err")"

expect 2 "$lndtrace" doctor --self-test --snapshot
expect 2 "$lndtrace" doctor --self-test report.txt
has "$tmp/err" 'takes no file.*redirect'

# In an empty /sys, so that no adapter or module of this machine is touched.
# shellcheck disable=SC2016 # for the inner shell
expect 0 unshare -rm sh -c 'mount -t tmpfs none /sys && "$0" doctor --self-test --json' "$lndtrace"
holds "$tmp/out" 'map(select(.check | IN("hooks", "message-layout", "ni-ports", "connects", "traced")).answer)
	== [range(5) | "not-known"]'
# Nor is anything known of a kernel that hides /sys and refuses BPF.
holds "$tmp/out" 'map(select(.check | IN("bpf-ring", "uprobes", "module-signing")).answer) == [range(3) | "not-known"]'
for check in $(jq -r '.check // empty' "$tmp/out"); do
	has docs/stacks.md "\`$check\`"
done
