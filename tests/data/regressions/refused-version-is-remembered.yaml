name: refused-version-is-remembered
description: A dial that gave up leaves no lower version for the next
seed: 3863
duration: 301s
link: {disorder: 5}
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  b: {nids: [192.0.2.2@o2ib]}
  c: {nids: [192.0.2.3@o2ib], max_frags: 1}
traffic:
  - {from: b, to: c, op: put, size: 0..1, inflight: 1, start: 0s, count: 1}
  - {from: b, to: c, op: put, size: 0..1, start: 300s, count: 1}
steps:
  - {at: 40us, inject: reject, target: 192.0.2.3@o2ib, value: version, for: 320us, optional: true}
expect:
  - {failed: 0, max_stall: 950ms, since: 300s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 300s}
  - {ni: all, state: up}
