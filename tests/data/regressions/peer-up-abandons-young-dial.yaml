name: peer-up-abandons-young-dial
description: News by one rail must not close a dial on another that the peer already sends on
seed: 19322
duration: 212s
link: {disorder: 88}
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1, 203.0.113.1@o2ib2], knows_peers: false}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], lnet_retry_count: 0}
traffic:
  - {from: a, to: b, op: put, size: 4096, inflight: 1, start: 0s, count: 4, timeout: 2ms}
  - {from: a, to: b, op: get, size: 1, inflight: 1, start: 0s, count: 3}
  - {from: a, to: b, op: get, size: 1, inflight: 7, start: 2700ms, count: 23, timeout: 110us}
  - {from: b, to: a, op: put, size: 1, inflight: 1, start: 2746ms, count: 4, ack: false}
  - {from: a, to: b, op: put, size: 0..1, start: 211s, count: 1}
  - {from: b, to: a, op: get, size: 0..1, start: 211s, count: 1}
steps:
  - {at: 0s, inject: addr-move, target: b, for: 800us, optional: true}
  - {at: 2700053us, inject: addr-move, target: b, for: 55ms, optional: true}
expect:
  - {failed: 0, max_stall: 500ms, since: 211s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 211s}
  - {ni: all, state: up}
