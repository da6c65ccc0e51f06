name: answer-to-a-router-pins-its-connection
description: An ACK that waits for a silent router's credit must not keep its connection from being left
seed: 6596
duration: 201s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:1"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:0"}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 1, inflight: 15, start: 2ms, count: 15}
steps:
  - {at: 2002us, inject: link-down, target: s, for: 1us, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
