name: addr-move
description: An address moves to another device, as in a bond, and its NI follows.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 400ms, inject: addr-move, target: 192.0.2.1@o2ib, for: 800ms}
duration: 2s
expect:
  - {event: device-added, nid: 192.0.2.1@o2ib, times: 2}
  - {rail: 192.0.2.1@o2ib, before: busy, during: busy, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
