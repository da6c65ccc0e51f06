#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The guards follow P_Key children and bonds. The lab has no InfiniBand, so dummy interfaces have
# the addresses and routes, and a fixture of sysfs says what they are.
. tests/lab/inject.sh
in_lab

net=$tmp/net devices=$tmp/infiniband

# ipoib NAME DEVICE [PARENT]: as 'ip link add' leaves a child, with no parent file and no links.
ipoib() {
	mkdir -p "$net/$1" "$devices/$2"/{ports/1,device/net}
	echo 32 >"$net/$1/type"
	echo 0 >"$net/$1/dev_port"
	echo "$(<"/sys/class/net/$1/ifindex")" >"$net/$1/ifindex"
	echo "$(<"/sys/class/net/${3:-$1}/ifindex")" >"$net/$1/iflink"
	echo '4: ACTIVE' >"$devices/$2/ports/1/state"
	echo InfiniBand >"$devices/$2/ports/1/link_layer"
	ln -s "$net/$1" "$devices/$2/device/net/$1"
}

# lands_on TARGET DEVICE
lands_on() {
	inject 0 port-err "$1" --for 1s --dry-run
	has "$tmp/out" "^port-err on $2/1 "
}

partitions() {
	lands_on 10.1.0.1@o2ib rxe0
	lands_on data rxe0
	SSH_CONNECTION='10.1.0.9 50000 10.1.0.1 22' inject 2 link-down ib0 --for 1s --force --dry-run
	has "$tmp/err" 'ib0 carries your SSH connection'
	ip route add default dev data
	inject 2 link-down rxe0 --for 1s --force --dry-run
	has "$tmp/err" 'ib0 carries the default route'
	inject 2 port-err rxe0 --for 1s --force --dry-run --reach-ipoib
	has "$tmp/err" 'ib0 carries the default route'
	inject 0 link-down rxe1 --for 1s --force --dry-run
	ip route delete default
}

bonds() {
	lands_on 10.2.0.1@o2ib rxe1
	lands_on ibbond rxe1
	inject 2 port-err rxe1 --for 1s --dry-run --reach-ipoib
	has "$tmp/err" 'ibbond would fail over from ib1.8002.*--force'
	inject 0 port-err rxe0 --for 1s --dry-run --reach-ipoib
	echo ib0.8002 >"$net/ibbond/bonding/active_slave"
	lands_on 10.2.0.1@o2ib rxe0
}

for name in ib0 ib1 data ib0.8002 ib1.8002 ibbond; do
	echo "link add $name up type dummy"
done | ip -batch -
ip address add 10.1.0.1/24 dev data
ip address add 10.2.0.1/24 dev ibbond
ipoib ib0 rxe0
ipoib ib1 rxe1
ipoib data rxe0 ib0
ipoib ib0.8002 rxe0 ib0
ipoib ib1.8002 rxe1 ib1
mkdir -p "$net/ibbond/bonding"
echo ib1.8002 >"$net/ibbond/bonding/active_slave"
for parent in ib0 ib1; do
	echo $parent >"$net/$parent.8002/parent"
	ln -s ../ibbond "$net/$parent.8002/upper_ibbond"
	ln -s ../$parent.8002 "$net/ibbond/lower_$parent.8002"
done
mount --bind "$net" /sys/class/net
mount --bind "$devices" /sys/class/infiniband
echo "A P_Key child belongs to its parent's port"
partitions
echo "An active-backup bond is on the port of the slave in use"
bonds
umount /sys/class/net /sys/class/infiniband

echo "A real bond fails over only with --force, and the advice moves it back"
modprobe bonding max_bonds=0
ip -batch - <<-END
	link add bond7 up type bond mode active-backup miimon 100
	link set rail0 down
	link set rail1 down
	link set rail0 master bond7
	link set rail1 master bond7
END
is_active() {
	[[ $(</sys/class/net/bond7/bonding/active_slave) == "$1" ]]
}
eventually 60 is_active rail0
inject 2 link-down rxe0 --for 1s
has "$tmp/out" 'bond +bond7'
advice=$(sed -n "s/.*afterwards '\(.*\)' does/\1/p" "$tmp/err")
begin link-down rxe0 --for 10m --force
eventually 60 is_active rail1
inject 0 --clear
wait $!
is_active rail1 || fail "the bond moved back by itself"
# shellcheck disable=SC2086 # it is a command
eventually 60 $advice
is_active rail0 || fail "'$advice' did not move the bond back"
