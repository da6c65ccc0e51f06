name: lustre/LU-20093
description: After a port error at full health, a client's NI is up again.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: port-err, target: client/1, for: 2s}
duration: 6s
expect:
  - {ni: client/1, state: down, at: 2500ms}
  - {ni: client/1, state: up}
  - {failed: 0, corrupt: 0}
