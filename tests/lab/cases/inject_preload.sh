#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Faults inside one unmodified program, with no root and no module.
. tests/lab/inject.sh
in_lab

# Where another user can reach them, even if the checkout is under /root.
mkdir "$tmp/build"
cp "$lndtrace" build/liblnd-preload.so build/tests/programs/verbs_probe "$tmp/build"
chmod -R a+rX "$tmp"
chmod a+rw /dev/infiniband/*
lndtrace=$tmp/build/lndtrace probe=$tmp/build/verbs_probe
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# watched ARGUMENT...: start ibv_asyncwatch under that fault on rxe0, with lndtrace's id in $!.
watched() {
	: >"$tmp/preloaded"
	background "${nobody[@]}" "$lndtrace" inject "$1" rxe0 --after 0 "${@:2}" -- \
		ibv_asyncwatch -d rxe0 >>"$tmp/preloaded" 2>"$tmp/said"
}

end_watched() {
	kill $!
	expect 143 wait $!
}

asyncwatch rxe0

echo "ibv_asyncwatch sees each fault"
while read -r seen arguments; do
	# shellcheck disable=SC2086 # several words
	watched $arguments
	sees preloaded "${seen//,/ }"
	end_watched
done <<-END
	PORT_ERR,PORT_ACTIVE port-err --for 50ms
	DEVICE_FATAL,PORT_ACTIVE device-fatal --for 50ms
	PORT_ERR,PORT_ACTIVE,PORT_ERR,PORT_ACTIVE flap --for 50ms --every 20ms
	PORT_ACTIVE port-active
	LID_CHANGE lid-change
	PKEY_CHANGE pkey-change
	SM_CHANGE sm-change
	CLIENT_REREGISTER client-reregister
	GID_CHANGE gid-change --json
END
holds "$tmp/said" 'map([.event, .fault, .injected]) ==
	[["fault-start", "gid-change", true], ["fault-end", "gid-change", true]]'

echo "Nothing else on the host does"
[[ -z $(events "$tmp/rxe0") ]] || fail "another process saw $(events "$tmp/rxe0")"
[[ ! -e /sys/module/lndtrace_inject ]] || fail "the module was loaded"

echo "Port queries agree with the fake, however the program waits"
inject 0 port-err rxe0 --for 10m --after 0 -- "$probe" rxe0 block 1
has "$tmp/out" '^port error: down down$'
inject 0 port-err rxe0 --for 50ms --after 100ms -- "$probe" rxe0 epoll 2
has "$tmp/out" '^port active: active active$'

echo "Real events arrive, and one that is never read holds nothing up"
inject 1 port-err rxe0 --for 1s --after 10m -- "$probe" rxe0 overrun
has "$tmp/out" '^CQ error: active active$'
has "$tmp/out" '^destroyed$'
has "$tmp/err" 'nothing was injected: .* ended within'
inject 1 port-err rxe0 --for 1s --after 10m -- timeout 120 "$probe" rxe0 ignore
has "$tmp/out" '^destroyed$'
watched lid-change
sees preloaded LID_CHANGE
ip address add 192.0.2.77/32 dev rail0
sees preloaded 'GID_CHANGE( GID_CHANGE)*'
end_watched

echo "rping keeps working"
rping_server 192.0.2.2
expect 0 "${nobody[@]}" "$lndtrace" inject flap rxe0 --for 10m --every 50ms --after 0 -- \
	rping -c -I 192.0.2.1 -a 192.0.2.2 -C 20 -V -v
has "$tmp/out" 'rdma-ping-19'
has "$tmp/err" 'fault-start.*flap'

echo "The program's status is passed on, and a fault that never began is not a success"
inject 7 port-err rxe0 --for 1s -- sh -c 'exit 7'
inject 1 port-err rxe0 --for 1s -- true
has "$tmp/err" 'true never opened rxe0'
inject 2 port-err rxe0 --for 1s -- no-such-program
has "$tmp/err" 'cannot run no-such-program'

echo "After kill -9 of lndtrace, the program's fault ends"
watched port-err --for 3s
eventually 60 grep -q PORT_ERR "$tmp/preloaded"
kill -9 $!
sees preloaded 'PORT_ERR PORT_ACTIVE'

echo "A port that is really down gets no port-active"
ip link set peer1 down
eventually 60 port_is rxe1 DOWN
background "$lndtrace" inject port-err rxe1 --for 10ms --after 0 -- \
	ibv_asyncwatch -d rxe1 >"$tmp/down" 2>"$tmp/said"
eventually 60 grep -q fault-end "$tmp/said"
ip address add 198.51.100.77/32 dev rail1
sees down '(PORT_ERR )+GID_CHANGE( GID_CHANGE)*'
