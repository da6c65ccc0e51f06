name: LU-12287
description: A port error takes only that port's NI; a fatal error takes every NI on the device.
nodes:
  client:
    nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]
    same_device: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 300ms, inject: port-err, target: 192.0.2.1@o2ib, for: 400ms}
  - {at: 1200ms, inject: device-fatal, target: 192.0.2.1@o2ib, for: 400ms}
duration: 2500ms
expect:
  - {ni: 192.0.2.1@o2ib, state: down, at: 500ms}
  - {never: ni-down, nid: 198.51.100.1@o2ib1, until: 1200ms}
  - {ni: all, state: up, at: 1100ms}
  - {ni: 192.0.2.1@o2ib, state: down, at: 1400ms}
  - {ni: 198.51.100.1@o2ib1, state: down, at: 1400ms}
  - {ni: all, state: up}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
