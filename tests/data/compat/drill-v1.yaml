# A drill of format version 1. It must keep passing as it is: never edit it to suit the code.
name: drill-v1
description: A negotiated depth, a port error and a failover.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], peer_credits: 32}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], max_frags: 256}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, rate: 50/s}
  - {from: server, to: client, op: get, size: 256, inflight: 2, rate: 100/s}
steps:
  - {at: 1s, inject: port-err, target: 192.0.2.1@o2ib, for: 2s}
duration: 5s
expect:
  - {event: conn-up, queue_depth: 8}
  - {event: ni-down, nid: 192.0.2.1@o2ib, injected: true}
  - {event: ni-up, nid: 192.0.2.1@o2ib}
  - {rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 100ms}
