#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The tutorial's commands, as they stand in it, show what it says that they do.
. tests/lib.sh
[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"

rm -rf build/two-nodes
awk '/^```/ { inside = /sh$/; next } inside' docs/tutorial.md >"$tmp/commands"
bash -e "$tmp/commands" | tee "$tmp/said"
has "$tmp/said" ' stall .*198\.51\.100\.2@o2ib1'
has "$tmp/said" '^error: path-loss'
has build/two-nodes/report.html hold-completions
