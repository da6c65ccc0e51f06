name: b23575
description: Protocol version 1, saturated both ways, keeps its last credit and never deadlocks.
nodes:
  client: {nids: [192.0.2.1@o2ib], version: 1}
  server: {nids: [192.0.2.2@o2ib], version: 1}
traffic:
  - {from: client, to: server, op: put, size: 256, inflight: 64, ack: false, count: 128, start: 200ms, timeout: 20s}
  - {from: server, to: client, op: put, size: 256, inflight: 64, ack: false, count: 128, start: 200ms, timeout: 20s}
  - {from: client, to: server, op: put, size: 4KiB, inflight: 32, count: 64, timeout: 20s}
  - {from: server, to: client, op: get, size: 4KiB, inflight: 32, count: 64, start: 200ms, timeout: 20s}
duration: 1s
expect:
  - {event: conn-up, version: 1, queue_depth: 8}
  - {never: timeout}
  - {delivered: ">0", failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
