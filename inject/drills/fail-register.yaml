name: fail-register
description: Memory cannot be registered for a while, which holds traffic back and loses nothing.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s, buffer: plain}
steps:
  - {at: 200ms, inject: fail-register, target: server, for: 300ms}
duration: 1s
expect:
  - {event: fault-end, count: ">0"}
  - {never: conn-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 100ms..400ms}
