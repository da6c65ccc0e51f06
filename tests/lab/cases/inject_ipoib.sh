#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A faked event is kept from IPoIB's handler, while programs and the tracer still get it.
. tests/lab/inject.sh
in_lab_on_both_kernels

stand_ins=/lib/modules/$(uname -r)/extra

ipoib_got() {
	local count

	count=$(</sys/module/ib_ipoib/parameters/events)
	((count == $1)) || fail "IPoIB has had $count events, not $1"
}

echo "On an idle host, the driver's and IPoIB's own protection domains need no consent"
insmod "$stand_ins/mlx5_ib.ko"
insmod "$stand_ins/ib_ipoib.ko"
has <(rdma resource show pd) 'mlx5_ib'
inject 0 port-err rxe0 --for 10ms
has "$tmp/out" 'would hit nobody'
has "$tmp/out" '^The event is kept from: ib_ipoib$'
rmmod lndtrace_inject

echo "No fault reaches IPoIB, and both kinds of hook see each"
asyncwatch rxe0
background "$lndtrace" watch --pin -o "$tmp/typed" >/dev/null
background "$lndtrace" watch --no-pin -o "$tmp/probed" >/dev/null
for file in typed probed; do
	eventually 120 test -s "$tmp/$file"
done
has "$tmp/typed" '"fentry:ib_dispatch_event"'
has "$tmp/probed" '"kprobe:ib_dispatch_event"'
inject 0 port-err rxe0 --for 10ms --yes --json
holds "$tmp/out" '.[0] | .handlers == ["ib_uverbs"] and .spared == ["ib_ipoib"] and .modules == []'
inject 0 device-fatal rxe0 --for 10ms --yes
inject 0 lid-change rxe0 --yes
sees rxe0 'PORT_ERR PORT_ACTIVE DEVICE_FATAL PORT_ACTIVE LID_CHANGE'
ipoib_got 0
for file in typed probed; do
	eventually 60 grep -q '"event":"lid-change"' "$tmp/$file"
	holds "$tmp/$file" 'map(select(.event // "" | test("^(port-|device-fatal|.id-change)")) |
		[.event, .device, .port, .injected]) == [["port-err", "rxe0", 1, true],
		["port-active", "rxe0", 1, true], ["device-fatal", "rxe0", null, true],
		["port-active", "rxe0", 1, true], ["lid-change", "rxe0", 1, true]]'
done

echo "--reach-ipoib gives it the event and the undo, unless that would cut the host off"
inject 0 port-err rxe0 --for 10ms --yes --reach-ipoib
has "$tmp/out" 'module +ib_ipoib'
has "$tmp/out" 'goes to the handlers of:.* ib_ipoib'
ipoib_got 2
SSH_CONNECTION='192.0.2.9 50000 192.0.2.1 22' inject 2 lid-change rxe0 --yes --force --reach-ipoib
has "$tmp/err" 'rail0 carries your SSH connection'
ip route add default via 192.0.2.9 dev rail0
inject 2 device-fatal rxe0 --for 10ms --yes --force --reach-ipoib
has "$tmp/err" 'rail0 carries the default route'
inject 0 port-err rxe0 --for 10ms --yes
ipoib_got 2
