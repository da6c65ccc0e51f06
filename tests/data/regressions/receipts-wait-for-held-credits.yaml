name: receipts-wait-for-held-credits
description: A target with max_ops GETs parked must not wait for receipts whose credits it holds
seed: 51402
duration: 202s
nodes:
  a: {nids: [192.0.2.1@o2ib], max_ops: 8}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: b, to: a, op: get, size: 4010, inflight: 22, start: 182300us, count: 22}
expect:
  - {failed: 0, max_stall: 1s}
  - {ni: all, state: up}
  - {never: protocol-error}
