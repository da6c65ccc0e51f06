#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The hooks on Lustre's error paths, on modules that look like 2.15's. Files stand in for debugfs.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab

tables=/sys/kernel/debug/lnet

load_stand_ins() {
	for module in libcfs lnet ko2iblnd; do
		insmod "/lib/modules/$(uname -r)/extra/$module.ko"
	done
}

# set_table NAME ROW...
set_table() {
	printf '%s\n' "${@:2}" >$tables/new
	mv $tables/new "$tables/$1"
}

set_route() {
	set_table routes 'Routing disabled' 'net hops priority state router' "o2ib1 -1 0 $1 192.0.2.2@o2ib"
}

set_tcp_ni() {
	set_table nis 'nid status alive refs peer rtr max tx min' \
		'192.0.2.1@o2ib up -1 1 8 0 256 256 256' "2001:db8::1@tcp1 $1 -1 1 8 0 256 256 256"
}

say() {
	echo "$*" >/sys/module/libcfs/parameters/say
}

blame() {
	for whom; do
		echo "$whom" >/sys/module/lnet/parameters/blame
	done
}

# printed COUNT PATTERN
printed() {
	(($(grep -cE "$2" "$tmp/watch") == $1))
}

mount -t tmpfs none /sys/kernel/debug
mkdir $tables
set_route down
set_tcp_ni up
load_stand_ins
start_watcher watch without_module_btf "$lndtrace" watch --json
saw watch '"route-down"'

say send 12
say receive 13
say register 6
say other 4
for _ in {1..20}; do say rdma 5; done
blame ni peer peer-inlined peer-timeout peer{,,,,,,,,}

# Port 1 is the one served, and it is up already.
fire rxe0 1 9 1
fire rxe0 1 10 2
saw watch '"ni-down"'
fire rxe0 1 9 1
set_tcp_ni down

echo "The table decides that a route is up; a message is enough to say that it is down"
set_route up
saw watch '"route-up"'
say route 0
eventually 60 printed 2 '"route-up"'

echo 0 >/sys/module/libcfs/parameters/libcfs_debug
saw watch '"debug-mask"'
rm $tables/routes
mkdir $tables/routes
"$lndtrace" doctor --json >"$tmp/doctor" || true
echo 256 >/sys/module/libcfs/parameters/libcfs_debug
saw watch '"blind".*"libcfs_debug_msg"'

echo "They unload under the tracer, and are traced again"
rmmod ko2iblnd lnet libcfs
load_stand_ins
eventually 60 printed 3 '"blind".*"(libcfs|lnet|ko2iblnd)"'
blame ni
say send 10
stop_watcher watch

checks "$tmp/doctor" <<'END'
where({check: "hooks"}) | any((.detail | test("completion errors")) and (.fix | test("debug=[+]neterror")))
	and any(.detail | test("change of a route"))
END
checks "$tmp/watch" <<'END'
where({event: "completion-error", nid: "192.0.2.1@o2ib", peer: "192.0.2.2@o2ib", device: "rxe0"}) | map([.op, .code, .cause])
	== [["send", 12, "retry-exceeded"], ["receive", 13, "rnr-exceeded"], ["send", 10, "remote-access"]]

once({event: "completion-error", op: "register", code: 6, peer: null}) and count({code: 4}) == 0

where({event: "completion-error", op: "rdma", cause: "flushed"}) | length < 20 and (map(.count // 1) | add) == 20

where({event: "health", peer: "2001:db8::2@tcp1", nid: null}) | map(.health) == [range(900; -1; -100)]

where({event: "health", peer: null}) | map([.nid, .health]) == [["192.0.2.1@o2ib", 900], ["192.0.2.1@o2ib", 900]]

where({nid: "192.0.2.1@o2ib", device: "rxe0"}) | map(.event | select(startswith("ni-"))) == ["ni-down", "ni-up"]

once({event: "ni-down", nid: "2001:db8::1@tcp1"})

where({net: "o2ib1", peer: "192.0.2.2@o2ib"}) | map(.event) == ["route-down", "route-up", "route-down", "route-up"]
END
