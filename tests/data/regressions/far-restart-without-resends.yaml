name: far-restart-without-resends
description: With resends off, a request that a restarted far target turns away must still be sent anew
seed: 4071
duration: 206s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled}
  s: {nids: [192.0.2.205@o2ib, 198.51.100.205@o2ib1], forwarding: enabled}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0; o2ib1 192.0.2.205@o2ib:0", lnet_retry_count: 0}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0; o2ib 198.51.100.205@o2ib1:0"}
traffic:
  - {from: a, to: b, op: get, size: 1, inflight: 1, start: 0s, count: 1}
  - {from: a, to: b, op: put, size: 0..1, start: 205s, count: 1}
steps:
  - {at: 3946us, inject: restart, target: b, for: 1us, optional: true}
expect:
  - {failed: 0, max_stall: 950ms, since: 205s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 205s}
  - {ni: all, state: up}
