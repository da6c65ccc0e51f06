name: delay
description: Every send of one node leaves 20 ms late, which raises no alarm.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 200ms, inject: delay, delay: 20ms, target: server, for: 500ms}
duration: 1s
expect:
  - {max_stall: ">= 20ms", since: 200ms}
  - {never: conn-down}
  - {never: failover}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 100ms}
