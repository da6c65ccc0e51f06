#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The lab itself: what it passes on, what it keeps in, and that it always ends.
. tests/lab/inject.sh

one_guest() {
	local idle

	[[ $1 == "it's  \$one \"word\"" && $(uname -r) == 6.1.* ]] || fail "wrong argument or kernel"
	rping_server 198.51.100.2
	idle=$(packets rail0)
	expect 0 rping -c -I 198.51.100.1 -a 198.51.100.2 -C 20
	(($(packets rail1) > 100)) || fail "the traffic did not cross its rail"
	(($(packets rail0) < idle + 10)) || fail "the other rail carried some"
	[[ -z $(ip route show default) ]] || fail "there is a default route"
	for device in /sys/class/net/*/device; do
		[[ ! -e $device ]] || fail "$device leads out of the guest"
	done
	echo changed >"$2"
	echo kept >"$LAB_SHARED/kept"
	seq 50000
	echo aside >/dev/stderr
	exit 42
}

three_guests() {
	[[ $(uname -r) == 6.12.* ]] || fail "wrong kernel"
	[[ $LAB_GUEST != 2 ]] || rping_server 192.0.2.2
	lab-barrier listening
	[[ $LAB_GUEST != 3 ]] || rping -c -a 192.0.2.2 -C 2 -v
	lab-barrier pinged
	# The others wait for one that never comes.
	[[ $LAB_GUEST == 2 ]] || sleep 600
	exit 9
}

is_gone() {
	[[ ! -e /proc/$1/exe ]]
}

qemu_under() {
	local parents

	parents=$(pgrep -d, -P "$1") && pgrep -P "$parents" qemu
}

[[ -z ${LAB_GUEST:-} ]] || "$@"
tests/lab/prepare >/dev/null
tests/lab/prepare 6.12 >/dev/null

expect 2 tests/lab/run --guests 5 -- true
expect 2 tests/lab/run --kernel 5.4 -- true
expect 2 tests/lab/run
LAB_CACHE=/dev/null/cache expect 77 tests/lab/run -- true
has "$tmp/err" LAB_CACHE

mkdir "$tmp/shared" "$tmp/runs"
echo original >"$tmp/file"
TMPDIR=$tmp/runs expect 42 tests/lab/run --shared "$tmp/shared" -- \
	"$0" one_guest "it's  \$one \"word\"" "$tmp/file"
seq 50000 | cmp - "$tmp/out"
[[ $(<"$tmp/err") == aside ]] || fail "standard error is: $(<"$tmp/err")"
has "$tmp/file" original
has "$tmp/shared/kept" kept

TMPDIR=$tmp/runs expect 9 tests/lab/run --kernel 6.12 --guests 3 -- "$0" three_guests
has "$tmp/out" rdma-ping-1

TMPDIR=$tmp/runs expect 124 tests/lab/run --timeout 1 -- sleep 600
has "$tmp/err" 'time limit of 1 s'
TMPDIR=$tmp/runs expect 125 tests/lab/run -- sh -c 'echo c >/proc/sysrq-trigger'
has "$tmp/err" 'Kernel panic'
rmdir "$tmp/runs"

TMPDIR=$tmp background tests/lab/run -- sleep 600
qemu=$(eventually 120 qemu_under $!)
kill -9 $!
eventually 60 is_gone "$qemu"
