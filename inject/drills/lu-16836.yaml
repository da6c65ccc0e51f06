name: LU-16836
description: An NI that is added while its cable is out starts down, and comes up with the link.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], start: 100ms}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 0s, inject: link-down, target: 192.0.2.1@o2ib, for: 1500ms}
duration: 2500ms
expect:
  - {ni: 192.0.2.1@o2ib, state: down, at: 200ms}
  - {event: ni-up, nid: 192.0.2.1@o2ib}
  - {rail: 192.0.2.1@o2ib, during: idle, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
