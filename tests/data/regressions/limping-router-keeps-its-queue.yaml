name: limping-router-keeps-its-queue
description: Operations that wait for the credits of a slow router must move to another
seed: 23307
duration: 207s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled, small_router_buffers: 16, probe_ms: 10}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:1"}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 0..1, inflight: 13, start: 2ms, count: 14}
  - {from: a, to: b, op: get, size: 1, inflight: 2, start: 2ms, count: 2}
steps:
  - {at: 2ms, inject: hold-completions, target: 192.0.2.204@o2ib, for: 3400ms, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
