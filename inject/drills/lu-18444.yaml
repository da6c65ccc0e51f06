name: LU-18444
description: A server behind a router is dead, and the route that leads to it stays up.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.101@o2ib"}
  router: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], forwarding: enabled}
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.101@o2ib1", stop: 300ms}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 10/s, timeout: 1s}
duration: 2s
expect:
  - {event: op-failed, host: client}
  - {never: route-down, host: client}
  - {duplicated: 0, corrupt: 0}
