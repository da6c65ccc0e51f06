#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A recording tells injected events from others, whether they were faked or really caused.
. tests/lab/inject.sh
in_lab

export LNDTRACE=$lndtrace
expect 0 inject/scripts/record-fault "$tmp/faked" port-err rxe0 --for 100ms
has "$tmp/out" 'port-err .*rxe0.*injected'
has "$tmp/faked" '"event":"fault-start".*"fault":"port-err"'
has "$tmp/faked" '"event":"port-active".*"injected":true'
expect 2 inject/scripts/record-fault "$tmp/faked" port-err rxe0 --for 100ms
has "$tmp/err" exists

background "$lndtrace" watch -o "$tmp/real" >/dev/null
eventually 120 test -s "$tmp/real"
inject 0 link-down rxe1 --for 100ms
ip link set spare0 down
eventually 60 grep -q '"event":"port-err".*"device":"rxe9"' "$tmp/real"
eventually 60 grep -q '"event":"fault-end".*"fault":"link-down"' "$tmp/real"
has "$tmp/real" '"event":"port-err".*"device":"rxe1".*"injected":true'
lacks "$tmp/real" '"device":"rxe9".*"injected":true'
