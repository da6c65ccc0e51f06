name: LU-17999
description: Clients flood two NIs of a router that has few buffers. Messages wait, and none is dropped.
nodes:
  client: {nids: [192.0.2.3@o2ib], count: 6, routes: "o2ib1 192.0.2.101@o2ib"}
  router:
    nids: [192.0.2.101@o2ib, 192.0.2.102@o2ib, 198.51.100.101@o2ib1]
    forwarding: enabled
    large_router_buffers: 2
    small_router_buffers: 8
  server: {nids: [198.51.100.1@o2ib1], routes: "o2ib 198.51.100.101@o2ib1"}
traffic:
  - {from: client, to: server, op: put, size: 0..16KiB, inflight: 8, count: 24}
duration: 1s
expect:
  - {never: op-failed}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 2s}
