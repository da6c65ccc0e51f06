name: LU-17855
description: A client streams to two servers through one router. One falls silent; the other flows.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.101@o2ib"}
  router:
    nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1]
    forwarding: enabled
    large_router_buffers: 32
  dead: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.101@o2ib1"}
  live: {nids: [198.51.100.3@o2ib1], routes: "o2ib 198.51.100.101@o2ib1"}
traffic:
  - {from: client, to: dead, op: put, size: 16KiB, inflight: 64, rate: 100/s, stop: 3s}
  - {from: client, to: live, op: put, size: 16KiB, inflight: 4, rate: 40/s, name: live}
steps:
  - {at: 300ms, inject: blackhole, target: dead, via: process, for: 3s}
duration: 3500ms
expect:
  - {event: op-failed, host: router, cause: stalled}
  - {traffic: live, failed: 0, max_stall: 1500ms}
  - {lost: 0, duplicated: 0, corrupt: 0}
