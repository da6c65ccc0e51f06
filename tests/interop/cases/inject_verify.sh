#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# inject against Lustre's own LNet: who is hit, the last rail, and --verify, which finds that
# 2.17.0 leaves an NI's status down once its fatal flag has cleared (LU-20093).
. tests/interop/lib.sh
. tests/lab/inject.sh
. tests/lab/watch.sh
in_lab_with_lustre --guests 1

first=192.0.2.1@o2ib second=198.51.100.1@o2ib1

status_is() {
	grep -qE "^$1 +$2 " /sys/kernel/debug/lnet/nis
}

lnet_start 'o2ib(rail0) o2ib1(rail1)'

inject 2 port-err rxe0 --for 1s
has "$tmp/out" "NI +$first"
has "$tmp/out" 'module +(ko2iblnd|rdma_cm)'
lacks "$tmp/out" "$second"
inject 2 remove rxe0 --for 1s --yes --force
has "$tmp/err" 'held by .* \(the kernel\)'

echo "An NI that stays up proves nothing, since no traffic was measured"
inject 1 lid-change rxe0 --yes
has "$tmp/out" "^not known $first: .*nothing measured its traffic"
has "$tmp/out" 'goes to the handlers of:.* ko2iblnd'
inject 1 blackhole rxe0 --for 200ms --yes --json
holds "$tmp/out" '.[-1] | .passed == false and .nis[0].verdict == "not-known"'
inject 0 lid-change rxe0 --yes --no-verify

finds_the_defect() {
	echo "The defect"
	inject 1 port-err rxe0/1 --for 5s --verify --recover-within 3s --yes
	cat "$tmp/out"
	has "$tmp/out" "^FAILED $first: went down after .* is still down"
	has "$tmp/out" 'fatal flag has cleared, but its status stays down.*LU-20093'
	remedy=$(sed -n 's/^ *To bring it up: //p' "$tmp/out")
	lnetctl net show --net o2ib -v 4 >"$tmp/net"
	has "$tmp/net" 'status: down'
	has "$tmp/net" 'fatal_error: 0'

	echo "With that NI down, the other is the last, though the host has more ports"
	inject 2 port-err $second --for 1s --yes
	has "$tmp/err" 'last healthy rail'

	echo "The remedy that was printed works"
	$remedy
	status_is $first up || fail "'$remedy' left it down"
}

finds_no_defect() {
	echo "The NI comes back by itself"
	inject 0 port-err rxe0/1 --for 2s --verify --yes --json
	holds "$tmp/out" '.[-1] | .passed and .nis[0].verdict == "recovered"'

	echo "With that NI down, the other is the last, though the host has more ports"
	fire rxe0 1 10 1
	eventually 60 status_is $first down
	inject 2 port-err $second --for 1s --yes
	has "$tmp/err" 'last healthy rail'
	fire rxe0 1 9 1
	eventually 60 status_is $first up
}

if lustre_is_before 2.17; then finds_no_defect; else finds_the_defect; fi

echo "An NI that comes back passes, with both times"
begin device-fatal $second --for 5s --recover-within 2m --json
eventually 60 grep -q fault-end "$tmp/device-fatal.$second"
lnetctl net set --nid $second --health 1000
wait $!
holds "$tmp/device-fatal.$second" '.[-1] | .passed and
	(.nis[0] | .verdict == "recovered" and .down_after_ns < 5e9 and .up_after_ns > 0)'

echo "A carrier that bounces ends the fault early, which is no recovery"
fatal_is() {
	[[ $(lnetctl net show --net o2ib1 -v 4) == *"fatal_error: $1"* ]]
}
said=$tmp/port-err.$second
begin port-err $second --for 10m --verify --json
injector=$!
eventually 60 grep -q ni-down "$said"
ip link set peer1 down
eventually 60 port_is rxe1 DOWN
ip link set peer1 up
eventually 60 fatal_is 0
lnetctl net set --nid $second --health 1000
eventually 60 grep -q ni-up "$said"
sleep 1
inject 0 --clear
expect 1 wait $injector
holds "$said" '.[-1] | .passed == false and
	(.nis[0] | .verdict == "back-early" and .early_by_ns > 0 and (has("up_after_ns") | not))'

echo "So does a fatal flag that clears while the status stays down"
begin port-err $second --for 10m --verify --recover-within 2m
injector=$!
eventually 60 grep -q ni-down "$said"
inject 0 port-active $second --yes --no-verify
sleep 5
inject 0 --clear
lnetctl net set --nid $second --health 1000
expect 1 wait $injector
cat "$said"
has "$said" "^FAILED $second: went down after .* came back .* before the undo"

if lustre_is_before 2.17; then
	echo "each-rail goes through every rail"
	LNDTRACE=$lndtrace expect 0 inject/scripts/each-rail --yes
	has "$tmp/out" "$second"
else
	echo "each-rail stops at the first NI that stays down"
	LNDTRACE=$lndtrace expect 1 inject/scripts/each-rail --yes --recover-within 1s
	has "$tmp/err" "stopped at $first"
	status_is $second up || fail "it went on to the second rail"
fi

echo "A node whose NIs cannot be read takes --force"
umount -l /sys/kernel/debug
rm /dev/lnet
PATH=/usr/bin inject 2 port-err rxe1 --for 10ms --yes
has "$tmp/err" 'state cannot be read.*--force'
PATH=/usr/bin inject 0 port-err rxe1 --for 10ms --yes --force
