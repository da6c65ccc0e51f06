#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What a tracer pins, what it leaves behind, the rights that it needs, and drivers that restart.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab_on_both_kernels --timeout 420
PATH=$PATH:/usr/sbin

# For the functions that take their process's place.
apart() {
	("$@")
}

nothing_is_attached() {
	[[ -z $(bpftool prog list)$(</sys/kernel/debug/kprobes/list)$(</sys/kernel/tracing/kprobe_events) ]]
}

is_idle_for_a_second() {
	local before

	before=$(grep voluntary "/proc/${watchers[$1]}/status")
	sleep 1
	[[ $(grep voluntary "/proc/${watchers[$1]}/status") == "$before" ]]
}

has_reattached() {
	[[ $(grep -cE '"blind".*"(ib_core|ib_uverbs|ib_cm|rdma_cm)"' "$tmp/$1") == 4 ]]
}

mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing

expect 3 as_nobody "$lndtrace" watch
has "$tmp/err" 'CAP_BPF and CAP_PERFMON.*sudo'
expect 3 apart with_capabilities +bpf "$lndtrace" watch
has "$tmp/err" 'lacks CAP_PERFMON'
expect 3 apart with_capabilities +bpf,+perfmon "$lndtrace" watch
has "$tmp/err" 'sysctl kernel.perf_event_paranoid=2'
expect 1 as_nobody "$lndtrace" doctor --json
holds "$tmp/out" 'any(.check == "rights" and .status == "problem" and (.fix | test("sudo")))'

# BTF of another build is found out.
expect 2 apart without_module_btf "$lndtrace" watch --btf build/bpf/typed.bpf.o
has "$tmp/err" 'does not describe the loaded ib_core'

expect 0 apart without_module_btf "$lndtrace" doctor --json --pin
checks "$tmp/out" <<'END'
once({hook: "ib_dispatch_event", mechanism: "kprobe", pins: false}) and count({pins: true}) == 0

once({check: "module-btf", status: "note"}) and count({status: "problem"}) == 0
END

# Each hook falls back on its own: here one module has no BTF.
if has_module_btf; then
	when_pinning=fentry
	start_watcher pinning unshare -m sh -c "mount --bind /dev/null /sys/kernel/btf/ib_cm &&
		exec '$lndtrace' watch --pin -e reject -o '$tmp/mixed'"
	rmmod rdma_ucm
	expect 1 rmmod rdma_cm
	has "$tmp/err" 'in use'
else
	when_pinning=kprobe
	start_watcher pinning "$lndtrace" watch --pin -e reject -o "$tmp/mixed"
fi
saw mixed "\"$when_pinning:rdma_reject\".*\"kprobe:cm_recv_handler\""
! nothing_is_attached || fail "the check for what is attached sees nothing"
kill -KILL "${watchers[pinning]}"
wait "${watchers[pinning]}" 2>/dev/null || true
eventually 60 nothing_is_attached

# A closed pipe ends it quietly, with no further event.
start_watcher piped bash -c "set -o pipefail; '$lndtrace' watch --no-pin -e sm-change | head -n 1"
fire rxe0 1 13 1
wait "${watchers[piped]}"
has "$tmp/piped" sm-change
[[ $(wc -l <"$tmp/piped.err") == 1 ]] || fail "it was not quiet: $(<"$tmp/piped.err")"

# A device's name can hold anything.
start_watcher named "$lndtrace" watch --no-pin -e sm-change --count 1
rdma dev set rxe9 name $'a\e[2Jb'
fire $'a\e[2Jb' 1 13 1
wait "${watchers[named]}"
has "$tmp/named" 'a\\x1b\[2Jb'
rdma dev set $'a\e[2Jb' name rxe9
eventually 60 nothing_is_attached

start_watcher reloaded "$lndtrace" watch --json
start_watcher bare without_module_btf "$lndtrace" watch --json --no-pin
eventually 60 is_idle_for_a_second reloaded
unload_rdma
[[ ! -e /sys/module/ib_core ]] || fail "ib_core is still loaded"
expect 3 "$lndtrace" watch
has "$tmp/err" 'no RDMA stack.*modprobe'
start_watcher waiting "$lndtrace" watch --json --pin --wait
modprobe -a rdma_rxe rdma_ucm
for watcher in reloaded bare waiting; do
	eventually 120 has_reattached "$watcher"
done
load_rdma
fire rxe1 1 10 1
build/tests/programs/cm_actor 192.0.2.1 192.0.2.2 no-listener:4
stop_watcher reloaded bare waiting

for watcher in reloaded bare waiting; do
	checks "$tmp/$watcher" <<'END'
once({event: "port-err", device: "rxe1", port: 1, netdev: "rail1", injected: true})

where({event: "device-added"}) | map(.device) == ["rxe0", "rxe1", "rxe2", "rxe3", "rxe9"]

count({event: "reject", reason: "no-listener"}) == 2 and once({reason: "no-listener", nid: "192.0.2.2@o2ib3"})

where({event: "blind"}) | all(.duration_ns > 0 and .duration_ns < 300e9)

once({event: "hook-attached", name: "ib_dispatch_event"})
END
done
for watcher in reloaded bare; do
	checks "$tmp/$watcher" <<'END'
count({event: "device-removed"}) == 5

map(select(.name == "ib_dispatch_event") | [.event, .cause]) == [["hook-detached", "module-unloaded"], ["hook-attached", "kprobe"]]
END
done
checks "$tmp/waiting" <<<"once({event: \"hook-attached\", name: \"rdma_reject\", cause: \"$when_pinning\"})"
eventually 60 nothing_is_attached
