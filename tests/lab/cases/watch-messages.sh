#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Stalls and --ops on a stand-in for LNet: each layout, reloaded under one tracer, then wrong ones.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab

order() {
	echo "$*" >/sys/module/lnet/parameters/order
}

has_counted() {
	(($(grep -cE -- "$2" "$tmp/all") >= $1))
}

# load [PARAMETER=VALUE]...: in place of the last, and wait until its messages are watched.
loads=0
load() {
	[[ ! -e /sys/module/lnet ]] || rmmod lnet
	insmod "/lib/modules/$(uname -r)/extra/lnet.ko" "$@"
	eventually 120 has_counted $((++loads)) 'hook-attached.*lolnd_send'
}

pass_some() {
	order pass put "$1" 10 4096
	order pass get "$1" 3 1000000
	order pass receipt "$1" 5 100
	order pass forward "$1" 1 4096
	order fail put "$1" 2 4096
	order resend put "$1" 1 4096
}

start_watcher all without_module_btf "$lndtrace" watch --json --ops

echo "A passing message proves the layout of 2.12"
load release=0
pass_some 10
saw all '"peer":"192.0.2.10@o2ib".*"resent"'

echo "A held one proves the next, and each wait is told apart"
load release=1
order hold put 20 8 4096
order hold peer-credits 20 21 4096
order hold peer-credits 21 1 4096
order hold ni-credits 22 200 4096
order hold router-buffer 23 3 4096
order hold receipt 24 1 4096
order hold lazy-portal 25 1 4096
eventually 120 has_counted 5 '"stall"'
order release all 20 29 0
saw all '"stall-end".*192.0.2.20@'
echo 7 >/sys/module/lnet/parameters/timeout
pass_some 11
saw all '"peer":"192.0.2.11@o2ib".*"resent"'

echo "A layout that was proved is still checked"
load release=2
pass_some 12
saw all '"peer":"192.0.2.12@o2ib".*"resent"'
echo 8 >/sys/module/lnet/parameters/shift
pass_some 30
saw all wrong-layout

echo "A shifted layout gives nothing, whether its messages pass or stay"
load release=1 shift=8 shift_from=144
order pass put 31 300 4096
saw all unknown-layout
load release=1 shift=8 shift_from=224
order hold put 32 8 4096
eventually 120 has_counted 2 'message-walk.*unknown-layout|unknown-layout.*message-walk'
stop_watcher all

# shellcheck disable=SC2016 # for jq
checks_prelude='def peer($n): where({nid: "192.0.2.1@o2ib", peer: "192.0.2.\($n)@o2ib"});
	def total($wanted): where($wanted) | map(.count) | add;
	def stalled($n; $cause; $count): peer($n) | once({event: "stall", cause: $cause, count: $count, device: "rxe0"});'
checks "$tmp/all" <<'END'
[peer(10, 11, 12) | where({op: "put", direction: "sent"})
 | [total({name: "size", bytes: 4096}), total({name: "latency", duration_ns: 268435456}),
    total({name: "credit-wait", duration_ns: 134217728}), total({name: "failed"}), total({name: "resent"})]]
== [range(3) | [12, 12, 14, 2, 1]]

[peer(10, 11, 12) | where({name: "size-sum"}) | group_by([.op, .direction]) | map([.[0].op, .[0].direction, (map(.bytes) | add)])]
== [range(3) | [["get", "sent", 3000000], ["put", "received", 500], ["put", "sent", 49152]]]

stalled(20; "lnd"; 29) and stalled(21; "peer-credits"; 1) and stalled(22; "ni-credits"; 200)

stalled(23; "router-buffer"; 3) and stalled(24; "lnd"; 1) and count({event: "stall"}) == 5

where({event: "stall"}) | all(.duration_ns >= 1e9)

peer(20) | total({name: "latency"}) == 29 and (where({name: "latency"}) | all(.duration_ns > 1e9))

count({event: "stall-end"}) == 5 and (peer(21) | once({event: "stall-end", detail: "lnet is not loaded"}))

(map(.cause == "wrong-layout") | index(true)) as $from | .[$from:] | all(.event | IN("op-stats", "stall") | not)

all(.peer != "192.0.2.30@o2ib")

where({event: "hook-detached", name: "message-walk", cause: "unknown-layout"}) | length == 2 and all(.detail | test("only LNet's state"))
END
