name: goodbye-before-established
description: A goodbye that left on a connection which the target had not yet opened was lost
seed: 17341
duration: 221s
link: {disorder: 27}
nodes:
  a: {nids: [192.0.2.1@o2ib]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib]}
  c: {nids: [192.0.2.3@o2ib, 198.51.100.3@o2ib], stop: 82us, close: 2500ms}
traffic:
  - {from: a, to: b, op: get, size: 1, inflight: 1, start: 0s, count: 1}
  - {from: b, to: a, op: put, size: 0..1, inflight: 1, rate: 25000/s, count: 1, stop: 2s}
  - {from: c, to: b, op: get, size: 0..1, inflight: 1, start: 0s, stop: 1082us, count: 1}
expect:
  - {failed: 0, max_stall: 500ms}
  - {ni: all, state: up}
  - {never: protocol-error}
