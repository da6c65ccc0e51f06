name: LU-14806
description: When a bond fails over, the NI comes back with no port-active from the dead port.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], dev_failover: 1}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 300ms, inject: port-err, target: 192.0.2.1@o2ib, via: process, for: 1m}
  - {at: 600ms, inject: addr-move, target: 192.0.2.1@o2ib, for: 1m}
duration: 1500ms
expect:
  - order:
      - {event: ni-down, nid: 192.0.2.1@o2ib}
      - {event: device-added, nid: 192.0.2.1@o2ib}
      - {event: ni-up, nid: 192.0.2.1@o2ib}
  - {never: port-active, until: 1400ms}
  - {ni: 192.0.2.1@o2ib, state: up, at: 1400ms}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
