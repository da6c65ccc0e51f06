name: resends-spent-on-silent-ni
description: Resends that meet an NI which is already silent must not use up the retry count
seed: 58096
duration: 207s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib], ntx: 16}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib]}
  c: {nids: [192.0.2.3@o2ib, 198.51.100.3@o2ib]}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: a, to: c, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: c, op: put, size: 8, count: 1}
  - {from: c, to: a, op: put, size: 8, count: 1}
  - {from: c, to: b, op: put, size: 8, count: 1}
  - {from: a, to: c, op: put, size: 993, inflight: 20, start: 2ms, count: 20}
  - {from: c, to: a, op: get, size: 7361, inflight: 19, start: 2ms, count: 19}
steps:
  - {at: 2ms, inject: blackhole, target: 198.51.100.1@o2ib, for: 630ms, upon: GET_DONE, until: 5632ms, nth: 8}
expect:
  - {failed: 0, max_stall: 1s}
  - {ni: all, state: up}
