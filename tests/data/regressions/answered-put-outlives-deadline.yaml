name: answered-put-outlives-deadline
description: A PUT that is answered, but whose send has not completed, must still end by its deadline
seed: 1166
duration: 206s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1, 203.0.113.1@o2ib2]}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1, 203.0.113.2@o2ib2]}
traffic:
  - {from: b, to: a, op: put, size: 0..5554, inflight: 1, start: 0s, count: 15, timeout: 370ms, name: puts}
steps:
  - {at: 69us, inject: hold-completions, target: 198.51.100.2@o2ib1, for: 630ms}
expect:
  - {traffic: puts, max_stall: 375ms}
  - {ni: all, state: up}
