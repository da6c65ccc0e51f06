name: reply-hangs-at-another-router
description: A large answer hangs on the connection to one router, while its resend took the other
seed: 802
duration: 424s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:0"}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: a, to: b, op: get, size: 3978, inflight: 26, start: 98ms, count: 26}
steps:
  - {at: 98ms, inject: hold-completions, target: s, for: 3600ms, upon: LNET_ACK, until: 8698ms, optional: true}
expect:
  - {failed: 0, max_stall: 2s}
  - {ni: all, state: up}
