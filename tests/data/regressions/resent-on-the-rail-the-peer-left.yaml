name: resent-on-the-rail-the-peer-left
description: What was on a connection that the peer left as silent is resent on another rail.
seed: 61944
duration: 245s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 1048576, inflight: 1, start: 2ms, count: 1}
  - {from: a, to: b, op: put, size: 2048, inflight: 3, start: 2ms, count: 6}
steps:
  - {at: 2461us, inject: blackhole, target: 192.0.2.1@o2ib, for: 650ms}
expect:
  - {failed: 0, max_stall: 950ms}
  - {ni: all, state: up}
