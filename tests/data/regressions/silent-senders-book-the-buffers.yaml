name: silent-senders-book-the-buffers
description: Senders that fall silent in mid-transfer must not keep others from their destination
seed: 15686
duration: 216s
nodes:
  r: {nids: [192.0.2.204@o2ib, 198.51.100.204@o2ib1], forwarding: enabled, large_router_buffers: 4}
  a: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.204@o2ib:0"}
  b: {nids: [192.0.2.2@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0"}
  c: {nids: [192.0.2.3@o2ib1], routes: "o2ib 198.51.100.204@o2ib1:0", peer_credits: 32, count: 10}
traffic:
  - {from: a, to: c, op: get, size: 7489, inflight: 1, start: 0s, stop: 1000270us, count: 4}
  - {from: b, to: a, op: put, size: 0..8192, inflight: 1, rate: 16/s, count: 3, name: 12}
steps:
  - {at: 270us, inject: blackhole, target: c, for: 1800ms, optional: true}
expect:
  - {traffic: 12, sent: ">=0", failed: 0, max_stall: 2s}
  - {failed: 0, max_stall: 950ms, since: 215s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 215s}
  - {ni: all, state: up}
