name: blackhole
description: One rail silently drops everything; it is found, avoided and used again.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 500ms, inject: blackhole, target: 192.0.2.1@o2ib, for: 1500ms}
duration: 6s
expect:
  - {event: failover, host: client, nid: 192.0.2.1@o2ib, within: 1s}
  - {never: ni-down}
  - {rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, resent: ">0", max_stall: 950ms}
