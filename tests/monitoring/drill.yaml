name: monitored
description: A depth is negotiated and one rail fails twice, slowly enough for scrapes to follow.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], peer_credits: 32}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 8, rate: 15/s}
steps:
  - {at: 3s, inject: port-err, target: 192.0.2.1@o2ib, for: 2s}
  - {at: 7s, inject: device-fatal, target: 192.0.2.1@o2ib, for: 1s}
duration: 10s
expect:
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
