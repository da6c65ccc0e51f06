name: blackhole-hidden-from-the-peer
description: A blackhole in the process ends a connection when its peer would have
seed: 11286
duration: 416s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: a, to: b, op: put, size: 0..1, inflight: 1, start: 205s, count: 3}
steps:
  - {at: 205s, inject: blackhole, target: 198.51.100.2@o2ib1, for: 1300ms, upon: LNET_PUT, until: 212600ms, optional: true}
expect:
  - {failed: 0, max_stall: 950ms}
  - {ni: all, state: up}
