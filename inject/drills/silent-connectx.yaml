name: silent-connectx
description: A rail goes silent on ConnectX, which would retry for 3 s; traffic waits under 1 s.
link: {adapter: connectx}
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 1..128KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 1..128KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 500ms, inject: blackhole, target: 192.0.2.1@o2ib, for: 2s}
duration: 2500ms
expect:
  - {event: failover, host: client, nid: 192.0.2.1@o2ib, within: 1s}
  - {never: conn-down, nid: 198.51.100.1@o2ib1}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, resent: ">0", max_stall: 950ms}
