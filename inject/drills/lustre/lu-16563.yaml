name: lustre/LU-16563
description: A server tells its client of a port error, and the client lowers that rail's health.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: port-err, target: server/1, for: 3s}
duration: 4500ms
expect:
  - {ni: server/1, state: down, at: 3s}
  - {event: health, host: client, peer: server/1, since: 1s}
  - {failed: 0, corrupt: 0}
