name: demo
description: A depth is negotiated, then a port error and a fatal error each cost nothing.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], peer_credits: 32}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], peer_credits: 8}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, rate: 15/s}
  - {from: client, to: server, op: get, size: 64KiB, inflight: 8, rate: 15/s, exact: true}
steps:
  - {at: 2s, inject: port-err, target: 192.0.2.1@o2ib, for: 2s}
  - {at: 6s, inject: device-fatal, target: 198.51.100.1@o2ib1, for: 2s}
duration: 10s
expect:
  - {event: reject, reason: queue-depth, queue_depth: 8}
  - {event: conn-up, offered_depth: 32, queue_depth: 8}
  - {event: ni-down, nid: 192.0.2.1@o2ib}
  - {event: failover, nid: 192.0.2.1@o2ib}
  - {event: ni-up, nid: 192.0.2.1@o2ib}
  - {event: ni-down, nid: 198.51.100.1@o2ib1}
  - {event: failover, nid: 198.51.100.1@o2ib1}
  - {event: ni-up, nid: 198.51.100.1@o2ib1}
  - {rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}
  - {rail: 198.51.100.1@o2ib1, before: busy, during: idle, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
