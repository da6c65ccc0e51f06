#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The module's faults on ko2iblnd's connections, against a stand-in that connects to itself.
. tests/lab/inject.sh
. tests/lab/watch.sh
in_lab

lnd=/sys/module/ko2iblnd/parameters

order() {
	echo "$*" >$lnd/order
}

# counts COUNTER NUMBER
counts() {
	(($(<"$lnd/$1") == $2))
}

# connect ADDRESS: from the far end of that one's rail.
connect() {
	local wanted=$(($(<$lnd/established) + 1))

	order dial "${1%.*}.2" "$1"
	eventually 60 counts established $wanted
}

mount -t tmpfs none /sys/kernel/debug
mkdir /sys/kernel/debug/lnet
printf '%s\n' 'nid status alive refs peer rtr max tx min' \
	{192.0.2.1@o2ib,198.51.100.1@o2ib1}' up -1 1 8 0 256 256 256' >/sys/kernel/debug/lnet/nis
for module in lnet ko2iblnd; do
	insmod "/lib/modules/$(uname -r)/extra/$module.ko"
done
order listen 192.0.2.1
order listen 198.51.100.1
connect 192.0.2.1
connect 198.51.100.1

echo "It takes consent, an NI, and a peer that has a connection"
inject 2 qp-error rxe0 --json --force
holds "$tmp/out" '.[0] | .nids == ["192.0.2.1@o2ib"] and .connections == 1'
inject 1 qp-error rxe0 --peer 192.0.2.9@o2ib --yes --force --json
holds "$tmp/out" '.[-1] | .hits == 0 and .passed == false'

echo "qp-error is seen as a flush, and disconnect as the peer's doing"
start_watcher tracer "$lndtrace" watch --json -e qp-event
inject 0 qp-error rxe0 --peer 192.0.2.2@o2ib --yes --force
has "$tmp/out" '^It hit 1 connection\.'
eventually 60 counts broken 1
saw tracer qp-event
stop_watcher tracer
checks "$tmp/tracer" <<<'once({event: "qp-event", code: 1, injected: true})'
connect 192.0.2.1
inject 0 disconnect rxe0 --yes --force
eventually 60 counts closed 1
counts fatal_events 1

echo "A hold takes old and new connections, on its own rail only"
connect 192.0.2.1
begin hold-completions rxe0 --for 10m --force --json
connect 192.0.2.1
order send
eventually 60 counts received 1
inject 0 --list
has "$tmp/out" '^hold-completions on rxe0/1: '
counts received 1
inject 0 --clear
wait $!
eventually 60 counts received 3
holds "$tmp/hold-completions.rxe0" '.[-1].hits == 2'

echo "A reject has its reason"
for reason in too-early:9 queue-depth:7; do
	begin reject rxe0 --reason ${reason%:*} --for 10m --force
	order dial 192.0.2.2 192.0.2.1
	eventually 60 counts rejected_for ${reason#*:}
	kill -INT $!
	wait $!
done

echo "Unloading the module lets go of what it holds"
begin hold-completions rxe0 --for 10m --force
order send
eventually 60 counts received 4
eventually 60 rmmod lndtrace_inject
eventually 60 counts received 6
expect 1 wait $!
has "$tmp/hold-completions.rxe0" '^not known: what it hit'
connect 192.0.2.1
lacks <(dmesg) 'WARNING:'
