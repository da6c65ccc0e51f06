name: port-err-failover
description: A port error moves traffic to the other rail, and port-active moves it back.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], peer_credits: 32}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, rate: 50/s}
steps:
  - {at: 1s, inject: port-err, target: 192.0.2.1@o2ib, for: 2s}
duration: 5s
expect:
  - {event: ni-down, nid: 192.0.2.1@o2ib}
  - {event: ni-up, nid: 192.0.2.1@o2ib}
  - {rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 100ms}
