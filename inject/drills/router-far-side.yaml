name: router-far-side
description: A router loses its far port and says so, and its route is left until the port is back.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.[101-102]@o2ib"}
  router: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], count: 2, forwarding: enabled}
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.[101-102]@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 0..64KiB, inflight: 8, rate: 40/s}
  - {from: client, to: server, op: get, size: 0..64KiB, inflight: 8, rate: 40/s}
steps:
  - {at: 300ms, inject: link-down, target: 198.51.100.101@o2ib1, via: process, for: 1s}
duration: 3s
expect:
  - order:
      - {event: route-down, host: client, peer: 192.0.2.101@o2ib, cause: far-side-down}
      - {event: route-up, host: client, peer: 192.0.2.101@o2ib}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
