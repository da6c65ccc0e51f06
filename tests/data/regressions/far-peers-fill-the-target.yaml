name: far-peers-fill-the-target
description: GETs that are parked for dead peers behind a router must not keep out a healthy one
seed: 2717
duration: 301s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0", max_ops: 32}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0"}
  c: {nids: [192.0.2.3@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0", count: 5}
traffic:
  - {from: c, to: a, op: get, size: 4659, inflight: 8, start: 0s, stop: 1000040us, count: 8}
  - {from: b, to: a, op: get, size: 0..8192, inflight: 1, rate: 97/s, count: 8, name: 11}
steps:
  - {at: 40us, inject: withhold-credits, target: c, for: 3s, optional: true}
expect:
  - {traffic: 11, sent: ">=0", failed: 0, max_stall: 2s}
  - {failed: 0, max_stall: 950ms, since: 300s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 300s}
  - {ni: all, state: up}
