#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The module's faults, as an unmodified ibv_asyncwatch sees them, and how each comes to an end.
. tests/lab/inject.sh
in_lab_on_both_kernels

asyncwatch rxe0

echo "Each fault is delivered, and undone"
inject 0 port-err rxe0/1 --for 50ms --yes
sees rxe0 'PORT_ERR PORT_ACTIVE'
inject 0 device-fatal 192.0.2.1@o2ib --for 50ms --yes
sees rxe0 'DEVICE_FATAL PORT_ACTIVE'
begin flap rail0 --for 10m --every 20ms
eventually 60 saw rxe0 '(PORT_ERR PORT_ACTIVE ){3}.*[A-Z]'
kill -INT $!
wait $!
for fault in lid-change pkey-change sm-change client-reregister port-active; do
	inject 0 $fault rxe0 --yes
done
sees rxe0 '(PORT_ERR PORT_ACTIVE )+LID_CHANGE PKEY_CHANGE SM_CHANGE CLIENT_REREGISTER PORT_ACTIVE'
logged_ms 'injected sm-change on rxe0 port 1' >/dev/null

echo "The module checks its arguments and its caller"
build/tests/programs/module_probe
[[ $(stat -c %a /dev/lndtrace_inject) == 600 ]] || fail "others can open the module's device"

echo "Of two faults on a port, only the last to end brings it up"
begin device-fatal rxe0 --for 10m
fatal=$!
inject 0 port-err rxe0 --for 50ms --yes
inject 0 lid-change rxe0 --yes
sees rxe0 'DEVICE_FATAL PORT_ERR LID_CHANGE'
inject 0 --list
has "$tmp/out" '^device-fatal on rxe0: .* of (600 s|10 min.*) left$'
inject 0 --clear
wait $fatal
sees rxe0 PORT_ACTIVE

echo "Unloading the module undoes its faults"
begin port-err rxe0 --for 10m
eventually 60 rmmod lndtrace_inject 2>/dev/null
wait $!
sees rxe0 'PORT_ERR PORT_ACTIVE'

echo "After kill -9, each fault ends on time"
asyncwatch rxe1
asyncwatch rxe2
kill_in_mid_fault port-err rxe0
kill_in_mid_fault device-fatal rxe1
kill_in_mid_fault flap rxe2 --every 700ms
ends_on_time port-err rxe0
ends_on_time device-fatal rxe1
ends_on_time flap rxe2
sees rxe0 '(PORT_ERR PORT_ACTIVE ?)+'
sees rxe1 '(DEVICE_FATAL PORT_ACTIVE ?)+'
sees rxe2 '(PORT_ERR PORT_ACTIVE ?)+'

echo "A port that has really gone down gets no port-active"
begin port-err rxe0 --for 10m
ip link set peer0 down
sees rxe0 'PORT_ERR( PORT_ERR)+'
inject 0 --clear
inject 2 port-active rxe0 --yes
has "$tmp/err" 'rxe0/1 is really down'
inject 0 lid-change rxe0 --yes
sees rxe0 '(PORT_ERR )*LID_CHANGE'

echo "A fault does not hold up its device's removal"
begin port-err rxe9 --for 10m
remove_device rxe9
wait $!
nothing_is_active
