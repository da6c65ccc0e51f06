name: withhold-credits
description: A peer returns no credits; the stall is blamed on it, and ends with the fault.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 256, inflight: 16, rate: 100/s}
steps:
  - {at: 200ms, inject: withhold-credits, target: client, for: 2500ms}
duration: 3s
expect:
  - {event: credit-stall, host: client, credits: 0, blame: peer}
  - {never: conn-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 1s..3s}
