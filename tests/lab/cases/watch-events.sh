#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Every event that rxe or the module can cause, with its fields, as seen at once by fentry, by
# kprobes without module BTF, with --btf, and without root; and what filters leave of them.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab_on_both_kernels --timeout 420

act() {
	build/tests/programs/cm_actor "$@"
}

ip address add 2001:db8::1/64 dev rail0 nodad
sysctl -q kernel.perf_event_paranoid=2

# A connection that is older than the tracers.
hold() {
	until [[ -e $tmp/release ]]; do sleep 1; done | act 192.0.2.1 192.0.2.2 hold:987
}
background hold >"$tmp/held"
holder=$!
eventually 120 grep -q ready "$tmp/held"

start_watcher typed "$lndtrace" watch --json --pin -o "$tmp/recording"
if has_module_btf; then
	with_btf=(typed given capable) without_btf=(bare)
	cp /sys/kernel/btf/rdma_cm "$tmp/rdma_cm.btf"
	start_watcher bare without_module_btf "$lndtrace" watch --json --no-pin
	start_watcher given without_module_btf "$lndtrace" watch --json --pin --btf "$tmp/rdma_cm.btf"
else
	with_btf=() without_btf=(typed capable)
fi
start_watcher capable with_capabilities +bpf,+perfmon "$lndtrace" watch --json --pin
start_watcher by_nid "$lndtrace" watch --no-pin -n '192.0.2.[1-1]@o2ib3' -e 'conn-up,port-*'
start_watcher by_netdev "$lndtrace" watch --no-pin --json -d rail1 -e 'port-*'

qp=$(act 192.0.2.1 192.0.2.2 negotiate:1 reasons:2 foreign:3 no-listener:4 unanswered:5 abandon:6 \
	vanish:7 unreachable:8 cq-overrun:9 sq-drain:10 srq-limit:11)
act 2001:db8::1 2001:db8::1 foreign:12 no-listener:13
act 192.0.2.1 192.0.2.77 addr-error:14
touch "$tmp/release"
wait "$holder"

for code in 8 11 12 13 17 18 99 10 9; do
	fire rxe0 1 "$code" 1
done
ip link set peer1 down
saw typed '"port-err".*"rxe1"'
ip link set peer1 up
saw typed '"port-active".*"rxe1"'
ip address add 203.0.113.9/24 dev spare0
saw typed '"gid-change".*"rxe9"'
remove_device rxe9
add_device rxe9
background act 192.0.2.1 192.0.2.2 removal:15 >"$tmp/removal"
eventually 120 grep -q ready "$tmp/removal"
remove_device rxe2
stop_watcher "${!watchers[@]}"

# shellcheck disable=SC2016 # for jq
checks_prelude='
	{nid: "192.0.2.1@o2ib3", peer: "192.0.2.2@o2ib3", device: "rxe0", port: 1, netdev: "rail0"} as $dialler |
	{nid: "192.0.2.2@o2ib3", peer: "192.0.2.1@o2ib3", device: "rxe2", port: 1, netdev: "peer0"} as $listener |
	def rejects($sender; $receiver; $fields): where({event: "reject"}) | length == 2
		and once($sender + $fields + {direction: "sent"}) and once($receiver + $fields + {direction: "received"});'

for watcher in "${with_btf[@]}" "${without_btf[@]}"; do
	checks "$tmp/$watcher" <<'END'
all(.source == "kernel" and .host == "guest1" and (.time | test("^20.*\\.[0-9]{9}Z$"))) and count({event: "lost"}) == 0

on_port(1) | where($dialler) | map([.event, .direction]) == [["conn-request", "sent"], ["reject", "received"],
	["conn-request", "sent"], ["conn-accept", "received"], ["conn-up", "sent"], ["conn-down", "sent"]]

on_port(1) | where($listener) | map([.event, .direction]) == [["conn-request", "received"], ["reject", "sent"],
	["conn-request", "received"], ["conn-accept", "sent"], ["conn-up", "received"], ["conn-down", "received"]]

on_port(1) | count({event: "conn-request", version: 2, queue_depth: 32, max_frags: 257, incarnation: "1234567"}) == 2

on_port(1) | rejects($listener; $dialler; {reason: "queue-depth", cm_reason: 28, queue_depth: 8, max_frags: 256,
	offered_depth: 32, offered_frags: 257, incarnation: "1234567", data: null})

on_port(1) | where({event: "conn-up", queue_depth: 8, max_frags: 256, offered_depth: 32, offered_frags: 257, attempts: 2})
	| length == 2 and all(.duration_ns > 0)

on_port(1) | once($dialler + {cause: "local-close", error: null}) and once($listener + {cause: "peer-close"})
	and (map(.conn) | unique | length) == 4

on_port(2) | [where($listener + {direction: "sent"}), where($dialler + {direction: "received"})]
	| all(all(.queue_depth == 8) and map(.reason) == ["race", "no-resources", "fatal", "version", "stale",
		"max-frags", "queue-depth", "service-id", "too-early"])

on_port(3) | all(.nid == null and .peer == null) and count({event: "conn-request", data: "6b6e6f636b"}) == 2
	and rejects({addr: "192.0.2.2:3"}; {peer_addr: "192.0.2.2:3"}; {reason: "consumer", cm_reason: 28, data: "0100676f1b"})

on_port(4) | rejects($listener; $dialler; {reason: "no-listener", cm_reason: 8, offered_depth: 8, data: null})

on_port(5) | rejects($listener; $dialler; {reason: "consumer", cm_reason: 28, data: null})
	and (map(.conn) | unique | length) == 2

on_port(6) | rejects($dialler; $listener; {reason: "timeout", cm_reason: 4}) and once($dialler + {cause: "abandoned"})

on_port(7) | count({event: "conn-down"}) == 2 and once($dialler + {cause: "destroyed"})
	and once($listener + {cause: "peer-close"})

on_port(8) | once({event: "unreachable", device: "rxe0", peer_addr: "192.0.2.2:8"})

where({event: "cq-error"}) | length > 0 and all(.device == "rxe2" and .port == null)

once({event: "qp-event", device: "rxe0", code: 5}) and once({event: "qp-event", device: "rxe2", code: 15, qp: null})

on_port(12) | rejects({addr: "[2001:db8::1]:12", device: "rxe0"}; {peer_addr: "[2001:db8::1]:12"}; {data: "0100676f1b"})

on_port(13) | rejects({addr: "[2001:db8::1]:13"}; {peer_addr: "[2001:db8::1]:13"}; {reason: "no-listener"})

on_port(14) | length == 1 and once({event: "addr-error", peer_addr: "192.0.2.77:14", error: "ETIMEDOUT"})

on_port(15) | once($listener + {event: "conn-down", cause: "device-removed"})

on_port(987) | length == 2 and once($dialler + {event: "conn-down", cause: "local-close"})
	and once($listener + {event: "conn-down", cause: "peer-close"})

where({injected: true}) | all(has_all({device: "rxe0", netdev: "rail0", nid: "192.0.2.1@o2ib3"}))
	and map([.event, .port]) == [["device-fatal", null], ["lid-change", 1], ["pkey-change", 1], ["sm-change", 1],
		["client-reregister", 1], ["gid-change", 1], ["unknown-event", null], ["port-err", 1], ["port-active", 1]]
	and once({code: 99})

where({device: "rxe1", port: 1, netdev: "rail1", injected: null}) | once({event: "port-err"}) and count({event: "port-active"}) > 0

where({device: "rxe9", netdev: "spare0", injected: null}) | count({event: "gid-change", port: 1}) > 0
	and once({event: "device-removed"}) and once({event: "device-added"})
END
done

# A QP's number lies at an offset that only BTF gives.
for watcher in "${with_btf[@]}"; do
	checks "$tmp/$watcher" <<<"once(\$dialler + {event: \"qp-event\", code: 5, qp: $qp})"
done
for watcher in "${without_btf[@]}"; do
	checks "$tmp/$watcher" <<<'all(.qp == null)'
done

head -n 1 "$tmp/recording" >"$tmp/header"
if has_module_btf; then
	has "$tmp/header" '"fentry:ib_dispatch_event".*"tracepoint:cm_event_handler"'
	lacks "$tmp/header" kprobe
	has "$tmp/typed.err" 'ib_core.*rdma_cm.* cannot be unloaded'
else
	has "$tmp/header" '"kprobe:ib_dispatch_event"'
fi
grep '"event":' "$tmp/recording" | cmp - "$tmp/typed"
for watcher in "${with_btf[@]:1}" "${without_btf[@]}"; do
	lacks "$tmp/$watcher.err" 'cannot'
done
has "$tmp/typed.err" "^lndtrace watch: $(wc -l <"$tmp/typed") events in .*, 0 lost"
has "$tmp/typed.err" '^ +1  device-fatal$'

has "$tmp/by_nid" 'conn-up +192.0.2.1@o2ib3 -> 192.0.2.2@o2ib3 .*queue depth 32 over 8, retried, up at 8'
has "$tmp/by_nid" 'port-err +rxe0.* 192.0.2.1@o2ib3 .*injected'
lacks "$tmp/by_nid" 'rxe1|rxe3|rxe9|conn-down'
checks "$tmp/by_netdev" <<<'once({event: "port-err"}) and all(.device == "rxe1")'
