name: LU-19827
description: One NI of a server behind a router falls silent, and traffic moves to the other.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.101@o2ib"}
  router: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], forwarding: enabled}
  server: {nids: [198.51.100.1@o2ib1, 198.51.100.3@o2ib1], routes: "o2ib 198.51.100.101@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 0..64KiB, inflight: 8, rate: 40/s}
  - {from: client, to: server, op: get, size: 0..64KiB, inflight: 8, rate: 40/s}
steps:
  - {at: 300ms, inject: blackhole, target: 198.51.100.1@o2ib1, via: process, for: 3s}
duration: 3s
expect:
  - {event: resend, host: client}
  - {never: route-down, host: client}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
