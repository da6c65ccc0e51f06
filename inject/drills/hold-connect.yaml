name: hold-connect
description: One rail's connect hangs, and no operation waits for it.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 0s, inject: hold-connect, target: 192.0.2.1@o2ib, for: 1s}
duration: 2s
expect:
  - {never: conn-up, nid: 192.0.2.1@o2ib, direction: sent, until: 900ms}
  - {event: conn-up, nid: 192.0.2.1@o2ib}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
