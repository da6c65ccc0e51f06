name: router-hears-nothing-but-speaks
description: A connection to a router is stuck one way, while the router's messages still arrive on it
seed: 14417
duration: 423s
link: {disorder: 10, latency: 2100ns}
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled, ntx: 16, max_frags: 1}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:1"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:0", conns_per_peer: 2}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 0..1, inflight: 38, start: 2ms, count: 38}
  - {from: a, to: b, op: put, size: 0..1, inflight: 27, start: 9902ms, count: 27}
  - {from: b, to: a, op: put, size: 1717, inflight: 4, start: 9902ms, count: 4}
  - {from: a, to: b, op: put, size: 0..1, inflight: 1, rate: 3/s, count: 31, stop: 11s}
steps:
  - {at: 9902017us, inject: blackhole, target: r, for: 30us, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
