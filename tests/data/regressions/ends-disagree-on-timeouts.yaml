name: ends-disagree-on-timeouts
description: Both ends of a connection must have the same ACK timeout
seed: 30979
duration: 411s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: a, to: b, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 8, count: 1}
  - {from: b, to: a, op: put, size: 7406, inflight: 1, start: 10002ms, count: 6}
  - {from: a, to: b, op: get, size: 183, inflight: 7, start: 210s, count: 42}
steps:
  - {at: 10002074us, inject: port-err, target: 192.0.2.2@o2ib, for: 3us}
  - {at: 210000026us, inject: blackhole, target: 198.51.100.2@o2ib1, for: 1us}
expect:
  - {failed: 0, max_stall: 1s}
  - {ni: all, state: up}
