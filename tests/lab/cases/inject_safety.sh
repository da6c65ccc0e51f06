#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What inject refuses, and what it asks about first.
. tests/lab/inject.sh
in_lab

injected_nothing() {
	! logged_ms injected >/dev/null || fail "something was injected"
}

echo "Targets are checked"
inject 2 port-err rxe7 --for 1s
has "$tmp/err" "no RDMA device 'rxe7'.*rxe0/1 rxe1/1"
inject 2 port-err rxe0/2 --for 1s
has "$tmp/err" 'rxe0 has no port 2'
inject 2 port-err 192.0.2.9@o2ib --for 1s
has "$tmp/err" 'no RDMA port .* 192.0.2.9@o2ib'

echo "Without the rights, or the module, it says how to get them"
install -m 755 "$lndtrace" /run/lndtrace-copy
expect 3 as_nobody /run/lndtrace-copy inject port-err rxe0 --for 1s
has "$tmp/err" 'take root.*sudo.*-- PROGRAM'
echo 'install lndtrace_inject /bin/false' >/etc/modprobe.d/absent.conf
inject 3 port-err rxe0 --for 1s
has "$tmp/err" 'cannot load the lndtrace_inject module.*DKMS'
rm /etc/modprobe.d/absent.conf

echo "--dry-run lists who would be hit, and changes nothing"
asyncwatch rxe0
watcher=$!
inject 0 port-err rxe0 --for 1s --dry-run --json
holds "$tmp/out" ". == [{fault: \"port-err\", device: \"rxe0\", port: 1, nids: [], modules: [],
	processes: [{pid: $watcher, name: \"ibv_asyncwatch\"}], last_rail: false}]"
[[ ! -e /sys/module/lndtrace_inject ]] || fail "--dry-run loaded the module"

echo "Hitting anyone takes consent"
inject 2 port-err rxe0 --for 10ms
has "$tmp/out" "process +$watcher ibv_asyncwatch"
has "$tmp/err" '--yes'
expect 2 script -qec "$lndtrace inject port-err rxe0 --for 10ms" /dev/null <<<n
inject 3 port-err rxe0 --for 10ms --yes --verify
has "$tmp/err" 'nothing to --verify'

echo "Real faults spare the default route and the SSH connection, even with --force"
ip route add default via 192.0.2.9 dev rail0
inject 2 link-down rxe0 --for 1s --yes --force
has "$tmp/err" 'rail0 carries the default route'
modprobe 8021q
ip -batch - <<-END
	link add link spare0 name spare0.7 up type vlan id 7
	route replace default dev spare0.7
END
inject 2 blackhole rxe9 --for 1s --yes --force
has "$tmp/err" 'spare0 carries the default route'
ip link delete spare0.7
# As under sudo, only an ancestor has the variable.
SSH_CONNECTION='203.0.113.9 50000 203.0.113.1 22' expect 2 \
	sh -c 'env -u SSH_CONNECTION "$@"; exit $?' sh "$lndtrace" inject link-down rxe9 --for 1s --force
has "$tmp/err" 'spare0 carries your SSH connection'
SSH_CONNECTION='203.0.113.9 50000 203.0.113.1 22' inject 0 link-down rxe1 --for 1s --dry-run
injected_nothing

echo "With consent, or with nobody to ask about, it goes ahead"
expect 0 script -qec "$lndtrace inject port-err rxe0 --for 10ms" /dev/null <<<y
sees rxe0 'PORT_ERR PORT_ACTIVE'
inject 0 port-err rxe1 --for 10ms --json
holds "$tmp/out" 'map(.event // .passed) == [null, "fault-start", "fault-end", null] and
	.[1].duration_ns == 1e7 and .[1].injected'

echo "Other kernel consumers are listed"
modprobe ib_srpt
inject 0 port-err rxe1 --for 1s --dry-run
has "$tmp/out" 'module +ib_srpt'
rmmod ib_srpt

echo "A drill may not take the last healthy rail either, counting its own faults"
for device in rxe2 rxe3 rxe9; do
	begin port-err $device --for 10m
done
expect 3 "$lndtrace" run all-rails-down --on verbs --no-kernel --no-strict-timing --yes
has "$tmp/err" 'last healthy rail.*--force'
inject 0 --list
lacks "$tmp/out" link-down
expect 0 "$lndtrace" run all-rails-down --on verbs --no-kernel --no-strict-timing --yes --force
inject 0 --clear

echo "The last healthy rail takes --force, counting active faults"
for device in rxe2 rxe3 rxe9; do
	remove_device $device
done
begin port-err rxe0 --for 10m
inject 2 device-fatal rxe1 --for 10ms --yes
has "$tmp/err" 'rxe1 is this node.s last healthy rail.*--force'
inject 0 device-fatal rxe1 --for 10ms --force
inject 0 --clear
inject 0 device-fatal rxe1 --for 10ms

echo "Without RDMA it says how to get some"
kill $watcher
wait $watcher || true
unload_rdma
inject 3 port-err rxe0 --for 1s
has "$tmp/err" 'no RDMA device.*modprobe rdma_rxe'
load_rdma
inject 0 port-err rxe0 --for 10ms
