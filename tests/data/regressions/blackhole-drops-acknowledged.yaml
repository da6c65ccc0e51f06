name: blackhole-drops-acknowledged
description: An in-process blackhole must not drop a message whose sender was told that it arrived
seed: 33991
duration: 233s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], max_ops: 8}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: a, to: b, op: get, size: 20563, inflight: 6, start: 2ms, count: 6}
  - {from: a, to: b, op: get, size: 21361, inflight: 4, start: 2ms, count: 12}
steps:
  - {at: 2097us, inject: blackhole, target: 198.51.100.1@o2ib1, for: 500ms, via: process}
expect:
  - {failed: 0, max_stall: 950ms}
  - {ni: all, state: up}
