name: LU-16051
description: A link that goes down with no event from the device still takes its NI out of use.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 400ms, inject: link-down, target: 192.0.2.1@o2ib, via: process, for: 600ms}
duration: 1600ms
expect:
  - {never: port-err}
  - {event: ni-down, nid: 192.0.2.1@o2ib, within: 10ms}
  - {rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
