name: versions-supersede-forever
description: Two ends that dial together with different versions must not close each other forever
seed: 54086
duration: 291s
nodes:
  a: {nids: [192.0.2.1@o2ib]}
  b: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: b, to: a, op: get, size: 0..1, inflight: 1, start: 0s, count: 1}
  - {from: b, to: a, op: put, size: 0..9071, inflight: 11, start: 15170840us, count: 11, timeout: 39us}
  - {from: a, to: b, op: get, size: 0..1, inflight: 1, rate: 1/s, count: 1, stop: 92s}
  - {from: a, to: b, op: put, size: 0..1, start: 290s, count: 1}
  - {from: b, to: a, op: get, size: 0..1, start: 290s, count: 1}
steps:
  - {at: 8us, inject: reject, target: 192.0.2.2@o2ib, value: version, for: 75us}
expect:
  - {failed: 0, max_stall: 1s, since: 290s}
  - {ni: all, state: up}
