name: peer-up-abandons-live-dial
description: News that a peer's NI is up must not close a dial that the peer already sends on
seed: 49168
duration: 206s
link: {disorder: 81}
nodes:
  a: {nids: [192.0.2.1@o2ib]}
  b: {nids: [192.0.2.2@o2ib], peer_credits: 128, version: 1, lnet_retry_count: 0}
  c: {nids: [192.0.2.3@o2ib], peer_credits: 16}
  d: {nids: [192.0.2.4@o2ib]}
traffic:
  - {from: d, to: b, op: get, size: 0..1048576, inflight: 1, start: 0s, count: 1}
  - {from: b, to: d, op: get, size: 496, inflight: 15, start: 0s, count: 78}
  - {from: d, to: b, op: ping, start: 0s, count: 1}
  - {from: d, to: c, op: get, size: 1, inflight: 7, start: 15ms, count: 15}
  - {from: c, to: d, op: get, size: 4100, inflight: 1, start: 15ms, count: 9}
  - {from: d, to: a, op: get, size: 0..8192, inflight: 1, rate: 4/s, count: 24, stop: 7s}
  - {from: a, to: b, op: put, size: 0..1, start: 205s, count: 1}
  - {from: a, to: c, op: put, size: 0..1, start: 205s, count: 1}
  - {from: b, to: a, op: get, size: 0..1, start: 205s, count: 1}
  - {from: b, to: d, op: put, size: 0..1, start: 205s, count: 3}
  - {from: c, to: a, op: get, size: 0..1, start: 205s, count: 1}
  - {from: c, to: b, op: get, size: 0..1, start: 205s, count: 1}
  - {from: d, to: b, op: get, size: 0..1, start: 205s, count: 1}
steps:
  - {at: 670us, inject: flap, target: 192.0.2.2@o2ib, for: 250us, delay: 24ms}
  - {at: 730us, inject: addr-move, target: d, for: 85us}
  - {at: 15003us, inject: blackhole, target: 192.0.2.3@o2ib, for: 60us}
expect:
  - {failed: 0, max_stall: 1s, since: 205s}
  - {ni: all, state: up}
