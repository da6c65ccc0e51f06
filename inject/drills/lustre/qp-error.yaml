name: lustre/qp-error
description: A server's connections on one rail break under load, and the rail is used again.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: qp-error, target: server/1, settle: 3m}
duration: 3s
expect:
  - {rail: server/1, before: busy, after: busy}
  - {corrupt: 0}
  - {delivered: ">0", since: 2s}
