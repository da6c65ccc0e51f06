name: left-rail-without-resends
description: With resends off, work in flight on a rail that is left must finish there
seed: 8715
duration: 202s
link: {disorder: 4}
nodes:
  a: {nids: [192.0.2.1@o2ib]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], knows_peers: false, peer_credits: 255, lnet_health_sensitivity: 0, push: 0}
  c: {nids: [192.0.2.3@o2ib]}
  d: {nids: [192.0.2.4@o2ib, 198.51.100.4@o2ib1]}
traffic:
  - {from: b, to: d, op: get, size: 1, inflight: 1, start: 0s, count: 1}
  - {from: a, to: b, op: put, size: 0..1, start: 201s, count: 1}
  - {from: a, to: c, op: put, size: 0..1, start: 201s, count: 1}
  - {from: b, to: a, op: get, size: 0..1, start: 201s, count: 1}
  - {from: b, to: c, op: put, size: 0..1, start: 201s, count: 1}
  - {from: b, to: d, op: put, size: 0..1024, start: 201s, count: 3}
  - {from: d, to: b, op: get, size: 0..1, start: 201s, count: 1}
steps:
  - {at: 6us, inject: port-err, target: 198.51.100.2@o2ib1, for: 190us}
  - {at: 60us, inject: port-err, target: 192.0.2.4@o2ib, for: 110us}
expect:
  - {failed: 0, max_stall: 1s, since: 201s}
  - {ni: all, state: up}
