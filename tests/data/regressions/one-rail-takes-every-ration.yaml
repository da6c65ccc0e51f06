name: one-rail-takes-every-ration
description: With a full store of answers, the GETs of one rail must not starve those of another
seed: 41983
duration: 201s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], answer_store: 0}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: get, size: 1, inflight: 64, start: 2ms, count: 612}
expect:
  - {failed: 0, max_stall: 500ms}
  - {ni: all, state: up}
