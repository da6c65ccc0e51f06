name: lustre/flushed-regions
description: Connections break with transfers queued. Those that replace them must stay up.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8}
steps:
  # Only a break that finds a registration still queued does the harm, so there are two.
  - {at: 1s, inject: qp-error, target: server/1}
  - {at: 2s, inject: qp-error, target: server/2}
duration: 25s
expect:
  - {never: completion-error, since: 5s}
  - {corrupt: 0}
