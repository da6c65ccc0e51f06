#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# What inject says to bad usage. No target here exists, so nothing can be injected.
. tests/lib.sh

# refuses PATTERN ARGUMENT...
refuses() {
	expect 2 "$lndtrace" inject "${@:2}"
	has "$tmp/err" "$1"
}

refuses 'name a fault and a target'
refuses "did you mean 'port-err'" port-er absent0 --for 1s
refuses 'cannot hit a kernel; put it in a drill' withhold-credits absent0 --for 1s
refuses 'say when with --for' port-err absent0
refuses '1 ms to 10 minutes' port-err absent0 --for 601s
refuses '1 ms to 10 minutes' link-down absent0 --for 0
refuses '--for' port-err absent0 --for 5
refuses 'from 10 ms' flap absent0 --for 1s --every 1ms
refuses '--every goes with flap' port-err absent0 --for 1s --every 1s
refuses '--loss goes with blackhole' port-err absent0 --for 1s --loss 5
for loss in 0 101 nan 5x ''; do
	refuses 'not a percentage' blackhole absent0 --for 1s --loss "$loss"
done
refuses 'say when with --for' hold-completions absent0
refuses 'cannot be aimed at a peer' port-err absent0 --for 1s --peer 192.0.2.2@o2ib
refuses '--peer: ' qp-error absent0 --peer oss01
refuses 'takes one NID' qp-error absent0 --peer 192.0.2.2@o2ib --peer 192.0.2.3@o2ib
refuses 'its peer is an o2ib NID' qp-error absent0 --peer 192.0.2.2@tcp
refuses 'not an IPv6 one' drop absent0 --for 1s --peer 2001:db8::2@tcp
refuses "reject as 'race'; the reasons are no-resources" reject absent0 --for 1s --reason race
refuses 'no value for drop.* remote-dropped.* network-timeout' drop absent0 --for 1s --error lost
refuses '--reason goes with reject' drop absent0 --for 1s --reason stale
refuses '--error goes with drop' reject absent0 --for 1s --error remote-dropped
refuses '--by goes with delay' drop absent0 --for 1s --by 1s
refuses 'whole seconds' delay absent0 --for 1s --by 1500ms
refuses 'one message in N.* 33.3%' drop absent0 --for 1s --loss 30
refuses "hits the kernel's LNet; leave out" qp-error absent0 -- true
refuses 'one argument too many' port-err absent0 rping --for 1s
refuses 'no program after' port-err absent0 --for 1s --
refuses 'real fault' link-down absent0 --for 1s -- true
refuses 'host-wide' port-err absent0 --for 1s --dry-run -- true
refuses 'host-wide' port-err absent0 --for 1s --reach-ipoib -- true
refuses 'goes with a faked event' link-down absent0 --for 1s --reach-ipoib
refuses 'does not pass on a faked gid-change' gid-change absent0
refuses '--after goes with' port-err absent0 --for 1s --after 1s
refuses 'take only --json' --clear port-err absent0
refuses 'take only --json' --clear --dry-run
refuses 'choose one' --list --clear
refuses 'own use' --watchdog
refuses 'did you mean --force' port-err absent0 --for 1s --forse
refuses '\\x1b' $'\e[2J' absent0

if ! compgen -G '/sys/class/infiniband/*' >/dev/null; then
	expect 3 "$lndtrace" inject port-err absent0 --for 1s
	has "$tmp/err" 'no RDMA device.*modprobe rdma_rxe'
fi

expect 0 "$lndtrace" inject --help
has <(tail -n 1 "$tmp/out") '^  lndtrace inject port-err'
