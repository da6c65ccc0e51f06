name: slow-router-keeps-an-answer
description: A router that takes a few answers now and then must not keep the rest from being resent
seed: 55244
duration: 424s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled, large_router_buffers: 32, peer_credits: 255}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:1"}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: a, to: b, op: get, size: 19261, inflight: 19, start: 2ms, count: 19}
steps:
  - {at: 2076us, inject: hold-completions, target: 198.51.100.204@o2ib1, for: 2200ms, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
