name: LU-14540
description: A rail that the server refuses is charged to the peer's health, not to our own.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 0s, inject: reject, value: no-resources, target: 192.0.2.2@o2ib, for: 1m}
duration: 1s
expect:
  - {event: conn-failed, nid: 192.0.2.1@o2ib, blame: peer}
  - {event: health, host: client, peer: 192.0.2.2@o2ib, health: 900}
  - {ni: 192.0.2.1@o2ib, state: up, health: 1000, at: 900ms}
  - {rail: 192.0.2.1@o2ib, during: idle}
  - {rail: 198.51.100.1@o2ib1, during: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
