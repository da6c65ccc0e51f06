name: dead-destinations-take-turns
description: Destinations that refuse a router's connections must not hold its buffer one after another
seed: 7316
duration: 210s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled, small_router_buffers: 1}
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0"}
  c: {nids: [192.0.2.3@o2ib1, 198.51.100.3@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0", count: 3, stop: 1704600ns}
traffic:
  - {from: c, to: a, op: get, size: 1, inflight: 1, start: 0s, stop: 1001700us, count: 1}
  - {from: a, to: c, op: get, size: 1, inflight: 10, start: 1700us, stop: 1001700us, count: 10}
  - {from: a, to: c, op: put, size: 1, inflight: 5, start: 1700us, stop: 1001700us, count: 5}
  - {from: a, to: b, op: put, size: 0..1, inflight: 1, rate: 1/s, count: 2, name: 9}
expect:
  - {traffic: 9, sent: ">=0", failed: 0, max_stall: 2s}
  - {failed: 0, max_stall: 950ms, since: 209s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 209s}
  - {ni: all, state: up}
