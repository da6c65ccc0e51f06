name: LU-20093
description: After a link flap at full health the NI is up again, and its peers are told.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 256, count: 10}
  - {from: server, to: client, op: put, size: 8KiB, inflight: 4, rate: 40/s, start: 1s}
steps:
  - {at: 400ms, inject: port-err, target: 192.0.2.1@o2ib, for: 300ms}
duration: 1600ms
expect:
  - {ni: 192.0.2.1@o2ib, state: up, health: 1000, at: 300ms}
  - order:
      - {event: ni-down, nid: 192.0.2.1@o2ib}
      - {event: peer-ni-down, host: server, peer: 192.0.2.1@o2ib}
      - {event: ni-up, nid: 192.0.2.1@o2ib}
      - {event: peer-ni-up, host: server, peer: 192.0.2.1@o2ib, within: 10ms}
  - {ni: 192.0.2.1@o2ib, state: up, health: 1000}
  - {rail: 192.0.2.1@o2ib, after: busy}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
