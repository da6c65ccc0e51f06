#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# liblnd's events through USDT: by process, by program and everywhere, with the kernel's beside
# them, and operations summed in the kernel.
. tests/lab/lib.sh
. tests/lab/watch.sh
. tests/serve.sh
if [[ -z ${LAB_GUEST:-} ]]; then
	cc -Ilnd-core/include lnd-core/examples/put.c build/liblnd.so.1 -o "$tmp/put"
	on_both_kernels --shared "$tmp" --timeout 420
	exit
fi

# The semaphore that makes the library build its statistics, read from the process's memory.
semaphore() {
	local base offset

	base=$(awk -F- 'NR == 1 { print $1 }' "/proc/$1/maps")
	offset=$(nm "$lndtrace" | awk '$3 == "lnd_event_semaphore" { print $1 }')
	dd if="/proc/$1/mem" bs=1 skip=$((0x$base + 0x$offset)) count=2 status=none | od -An -tu2 | tr -d ' '
}

serve_start 192.0.2.2@o2ib
[[ $(semaphore $server) == 0 ]] || fail "an untraced process has its semaphore up"

expect 2 "$lndtrace" watch --no-kernel --pid $$
has "$tmp/err" 'does not use liblnd'
expect 2 "$lndtrace" watch --no-kernel --program "$LAB_SHARED/put"
has "$tmp/err" 'holds no probes.*name that library'

start_watcher one "$lndtrace" watch --json --no-kernel --pid $server --pid $server
# It finds a library that lies beside the tool. None does beside the portable one.
[[ -e ${lndtrace%/*}/liblnd.so.1 ]] || library=(--program build/liblnd.so.1)
start_watcher all "$lndtrace" watch --json --no-pin --all-processes --pid $server --ops --stats "${library[@]}"
start_watcher library "$lndtrace" watch --json --no-kernel --program build/liblnd.so.1 -n 192.0.2.1@o2ib -e conn-up
[[ $(semaphore $server) != 0 ]] || fail "a traced process has its semaphore down"

# It warms up with at most ten more.
expect 0 "$lndtrace" bench 192.0.2.2@o2ib --nid 192.0.2.1@o2ib --peer-credits 32 --test put --size 3000 --count 100
saw all "ni-stats.*\"pid\":${server}[,}]"
LD_LIBRARY_PATH=build "$LAB_SHARED/put"
"$lndtrace" inject port-err rxe2 --for 100ms --yes --force >/dev/null
saw one '"ni-up"'
saw all '"fault-end"'
stop_watcher all library
kill $server
wait "${watchers[one]}"

checks "$tmp/one" <<END
all(.pid == $server and .source == "core" and .host == "guest1") and last.event == "process-exit"

once({event: "reject", reason: "queue-depth", direction: "sent", nid: "192.0.2.2@o2ib", peer: "192.0.2.1@o2ib"})

once({event: "ni-down", nid: "192.0.2.2@o2ib", device: "rxe2"}) and all(.event | endswith("-stats") | not)
END

checks "$tmp/all" <<END
where({event: "reject", reason: "queue-depth"}) | count({source: "kernel"}) == 2 and count({source: "core"}) == 2

map(select(.event == "fault-start" or .event == "port-err") | [.source, .event, .nid]) == [
	["injector", "fault-start", "192.0.2.2@o2ib"], ["kernel", "port-err", "192.0.2.2@o2ib"],
	["core", "port-err", "192.0.2.2@o2ib"]]

where({event: "op-stats", op: "put", nid: "192.0.2.1@o2ib"}) | (where({name: "size", bytes: 4096}) | map(.count) | add) as \$puts
	| \$puts >= 100 and \$puts <= 110 and (where({name: "size-sum"}) | map(.bytes) | add) == 3000 * \$puts + 15

(where({event: "op-stats", name: "size", bytes: 4096}) | first.pid) as \$pid | where({event: "op-stats", pid: \$pid})
	| group_by(.name) | map({(first.name): map(.count) | add}) | add
	| .latency == .size and .["credit-wait"] == .size and .["latency-sum"] == .size and .failed == null

where({event: "op-stats", op: "put", name: "size-sum", bytes: 15}) | length == 1

where({event: "ni-stats", pid: $server}) | last.received_bytes > 0

count({event: "process-exit"}) == 2 and count({event: "lost"}) == 0
END

checks "$tmp/library" <<<'length == 2 and (map(.pid) | unique | length) == 1 and all(.queue_depth == 8)'
