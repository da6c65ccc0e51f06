name: resends-stay-on-silent-ni
description: On one net, a resend must try another local NI
seed: 32425
duration: 407s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib, 203.0.113.1@o2ib]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib, 203.0.113.2@o2ib]}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: get, size: 0..48012, inflight: 1, start: 2ms, count: 4}
  - {from: b, to: a, op: put, size: 0..1, inflight: 1, rate: 3/s, count: 11, stop: 8s}
steps:
  - {at: 2164us, inject: blackhole, target: 203.0.113.2@o2ib, for: 3s}
expect:
  - {failed: 0, max_stall: 1s}
  - {ni: all, state: up}
