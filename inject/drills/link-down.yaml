name: link-down
description: One rail's link goes down and comes back, and nothing is lost.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 500ms, inject: link-down, target: 192.0.2.1@o2ib, for: 600ms}
duration: 2s
expect:
  - order:
      - {event: fault-start}
      - {event: ni-down, nid: 192.0.2.1@o2ib, within: 10ms}
      - {event: link-up, host: client}
      - {event: ni-up, nid: 192.0.2.1@o2ib}
  - {event: peer-ni-down, host: server, peer: 192.0.2.1@o2ib}
  - {never: ni-down, nid: 198.51.100.1@o2ib1}
  - {rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}
  - {rail: 198.51.100.1@o2ib1, before: busy, during: busy, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
