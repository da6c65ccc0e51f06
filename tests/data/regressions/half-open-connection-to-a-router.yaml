name: half-open-connection-to-a-router
description: A router answers on a new connection, while an old one that it never closed holds an operation
seed: 4357
duration: 406s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:1"}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: a, to: b, op: put, size: 8192, inflight: 3, start: 205s, count: 3}
  - {from: b, to: a, op: put, size: 1, inflight: 1, start: 205s, count: 2}
steps:
  - {at: 205000022us, inject: remove, target: 198.51.100.204@o2ib1, for: 6us, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
