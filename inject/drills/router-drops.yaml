name: router-drops
description: A router drops requests and tells nobody. They are sent again, and take effect once.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.101@o2ib"}
  router: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], forwarding: enabled}
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.101@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 0..64KiB, inflight: 8, rate: 40/s}
  - {from: client, to: server, op: get, size: 0..64KiB, inflight: 8, rate: 40/s}
steps:
  - {at: 300ms, inject: drop, target: 198.51.100.101@o2ib1, count: 4, for: 1s}
duration: 2s
expect:
  - {event: resend, host: client}
  - {never: route-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
