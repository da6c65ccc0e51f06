name: b23575
description: Protocol version 1, saturated both ways, keeps its last credit and never deadlocks.
nodes:
  client: {nids: [192.0.2.1@o2ib], version: 1, lnet_peer_discovery_disabled: 1}
  server: {nids: [192.0.2.2@o2ib], version: 1, lnet_peer_discovery_disabled: 1}
traffic:
  - {from: client, to: server, op: put, size: 256, inflight: 32, ack: false, count: 128, timeout: 20s}
  - {from: server, to: client, op: put, size: 256, inflight: 32, ack: false, count: 128, timeout: 20s}
  - {from: client, to: server, op: put, size: 4KiB, inflight: 32, count: 64, start: 500ms, timeout: 20s}
  - {from: server, to: client, op: get, size: 4KiB, inflight: 32, count: 64, start: 500ms, timeout: 20s}
steps:
  # One connection, on which each end spends its credits before it hears from the other.
  - {at: 0s, inject: hold-connect, target: server, for: 1m}
  - {at: 0s, inject: delay, delay: 5ms, target: client, count: 8}
duration: 1s
expect:
  - {event: conn-up, version: 1, queue_depth: 8}
  - {never: timeout}
  - {delivered: ">0", failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
