name: flap
description: A port that keeps flapping is held back for a growing time, and then used again.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 300ms, inject: flap, target: 192.0.2.1@o2ib, delay: 100ms, for: 700ms}
duration: 3s
expect:
  - {event: port-err, host: client, times: ">2"}
  - {event: ni-held, nid: 192.0.2.1@o2ib}
  - {event: ni-up, nid: 192.0.2.1@o2ib, times: 1..2}
  - {ni: all, state: up}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
