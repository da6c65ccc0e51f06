name: router-silent
description: One of two routers falls silent. Its route goes down, nothing is lost, and it comes back.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.[101-102]@o2ib"}
  r1: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], forwarding: enabled}
  r2: {nids: [192.0.2.102@o2ib, 198.51.100.102@o2ib1], forwarding: enabled}
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.[101-102]@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 0..64KiB, inflight: 8, rate: 40/s}
  - {from: client, to: server, op: get, size: 0..64KiB, inflight: 8, rate: 40/s}
steps:
  - {at: 300ms, inject: blackhole, target: r1, via: process, for: 2s}
duration: 5s
expect:
  - order:
      - {event: route-down, host: client, net: o2ib1, peer: 192.0.2.101@o2ib}
      - {event: route-up, host: client, net: o2ib1, peer: 192.0.2.101@o2ib}
  - {never: route-down, peer: 192.0.2.102@o2ib}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
