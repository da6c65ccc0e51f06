#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill on three hosts: lst from a client through a router, which loses its far side.
. tests/interop/lib.sh
in_lab_with_lustre --guests 3

lnet_load lnet_transaction_timeout=10 alive_router_check_interval=3 router_ping_timeout=4 \
	small_router_buffers=512 large_router_buffers=64
nets=('o2ib(rail0)' 'o2ib(rail0) o2ib1(rail1)' 'o2ib1(rail1)')
lnet_start "${nets[LAB_GUEST - 1]}"
lustre_load lnet_selftest
on_guest 2 lnetctl set routing 1
on_guest 1 lnetctl route add --net o2ib1 --gateway 192.0.2.2@o2ib
on_guest 3 lnetctl route add --net o2ib --gateway 198.51.100.2@o2ib1
ssh_start
[[ $LAB_GUEST == 1 ]] || exit 0
lnet_connect 198.51.100.3@o2ib1

cat >"$tmp/drill.yaml" <<END
nodes: {client: {kind: kernel}, router: {kind: kernel}, server: {kind: kernel}}
traffic: [{from: client, to: server, size: 64KiB, inflight: 2, stop: 3s}]
steps: [{at: 5s, inject: hold-completions, target: router/2, for: 10s, settle: 60s}]
duration: 16s
expect:
  - {route: router, host: client, state: up, at: 1s}
  - {route: router/1, host: client, state: down, at: 14500ms}
  - {route: router, host: client, state: up}
  - {route: server, host: client, state: up}
  - {delivered: ">0", failed: 0}
END
run=("$lndtrace" run "$tmp/drill.yaml" --yes --force --no-kernel --host router=guest2)
expect 3 "${run[@]}"
has "$tmp/err" 'client and server are one host'
expect 1 "${run[@]}" --host server=guest3 --json
cat "$tmp/out"
holds "$tmp/out" '.[-1].checks | map(select(.verdict != "met").seen) == ["client has no route through server"]'
