name: LU-20379
description: A client's own rail fails. Its route stays up, yet falls when the router stops.
nodes:
  client: {nids: [192.0.2.1@o2ib, 192.0.2.3@o2ib], routes: "o2ib1 192.0.2.101@o2ib"}
  router: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], forwarding: enabled, stop: 2500ms}
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.101@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s, stop: 1s}
steps:
  - {at: 300ms, inject: link-down, target: 192.0.2.1@o2ib, via: process, for: 1m}
duration: 3s
expect:
  - {never: route-down, until: 2500ms}
  - {event: route-down, host: client, since: 2500ms}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
