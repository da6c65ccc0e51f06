name: loss
description: One rail loses some of its packets, which costs time and nothing else.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 300ms, inject: loss, value: 5%, target: 192.0.2.1@o2ib, for: 1s}
duration: 1500ms
expect:
  - {never: ni-down}
  - {max_stall: ">20ms", since: 300ms}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 1s}
