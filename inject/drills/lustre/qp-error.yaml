name: lustre/qp-error
description: A server's connections on one rail break. They are made again, and nothing fails.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  # It starts afterwards, since a break under load can meet the defect of flushed-regions.
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, start: 1s}
steps:
  - {at: 0s, inject: qp-error, target: server/1}
duration: 4s
expect:
  - {event: conn-up, host: server, nid: server/1, peer: client/1}
  - {rail: server/1, after: busy}
  - {failed: 0, corrupt: 0}
