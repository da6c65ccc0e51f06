name: lustre/device-fatal
description: A server's adapter reports a fatal error and recovers, and its NI is up again.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: get, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: device-fatal, target: server/1, for: 2s}
duration: 6s
expect:
  - {ni: server/1, state: down, at: 2500ms}
  - {ni: server/1, state: up}
  - {failed: 0, corrupt: 0}
