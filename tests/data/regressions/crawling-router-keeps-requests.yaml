name: crawling-router-keeps-requests
description: A router that takes a request now and then must not keep the rest on its connections
seed: 59203
duration: 411s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled, large_router_buffers: 32}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:0", conns_per_peer: 2}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 3977, inflight: 30, start: 2570us, count: 33}
steps:
  - {at: 2078us, inject: hold-completions, target: r, for: 2100ms, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
