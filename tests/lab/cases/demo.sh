#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The demo passes, and its timeline has the kernel's events beside the core's.
. tests/lab/lib.sh
in_lab

expect 0 tests/lab/demo
has "$tmp/out" 'kernel +reject .*queue depth 32 over 8'
for event in port-err device-fatal port-active; do
	has "$tmp/out" "kernel +$event "
	has "$tmp/out" "client +$event "
done
for event in ni-down failover ni-up; do
	has "$tmp/out" "client +$event "
done
has "$tmp/out" '^PASSED demo on verbs, with faults by the kernel module,'
