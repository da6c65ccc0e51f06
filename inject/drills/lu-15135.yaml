name: LU-15135
description: One of two routers is retired under load. It says so, and drops nothing that it holds.
nodes:
  client: {nids: [192.0.2.1@o2ib], routes: "o2ib1 192.0.2.[101-102]@o2ib"}
  old: {nids: [192.0.2.101@o2ib, 198.51.100.101@o2ib1], forwarding: enabled, stop: 300ms, close: 2s}
  new: {nids: [192.0.2.102@o2ib, 198.51.100.102@o2ib1], forwarding: enabled}
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.[101-102]@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, start: 295ms, count: 200}
  - {from: client, to: server, op: get, size: 64KiB, inflight: 4, rate: 40/s}
duration: 1500ms
expect:
  - {event: route-down, host: client, peer: 192.0.2.101@o2ib, cause: not-router}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
