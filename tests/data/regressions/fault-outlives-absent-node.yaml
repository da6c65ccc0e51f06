name: fault-outlives-absent-node
description: A removal armed while the node is away must end, or the node can never start
seed: 127
duration: 235s
nodes:
  a: {nids: [192.0.2.1@o2ib]}
  b: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: a, to: b, op: put, size: 0..1, start: 234s, count: 1}
steps:
  - {at: 72us, inject: restart, target: b, for: 15ms}
  - {at: 13ms, inject: remove, target: 192.0.2.2@o2ib, for: 1us, via: process}
expect:
  - {failed: 0, max_stall: 1s, since: 234s}
  - {ni: all, state: up}
