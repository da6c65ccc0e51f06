name: drop
description: LNet drops three messages, which fail, while their connections stay up.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 1..16KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 200ms, inject: drop, target: server, count: 3}
duration: 1s
expect:
  - {never: conn-down}
  - {failed: 3, lost: 0, duplicated: 0, corrupt: 0}
  - {delivered: ">0", failed: 0, since: 700ms}
