name: fail-alloc
description: A node is out of memory for a while, which holds traffic back and loses nothing.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
  - {from: server, to: client, op: get, size: 8KiB, inflight: 64, count: 64, start: 300ms}
steps:
  - {at: 200ms, inject: fail-alloc, target: server, for: 300ms}
duration: 1s
expect:
  - {event: fault-end, count: ">0"}
  - {delivered: ">= 64", since: 300ms}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
