name: lustre/LU-18444
description: A client behind a router stops answering, and the server keeps its route. Takes --force.
nodes:
  client: {kind: kernel}
  router: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 4KiB, inflight: 16}
steps:
  # The server must give up on an answer meanwhile, so its lnet_transaction_timeout is at most 10.
  - {at: 1s, inject: drop, target: client/1, peer: server/1, for: 18s, settle: 3m}
duration: 20s
expect:
  - {event: health, host: server, peer: router/2, since: 1s}
  - {never: route-down, host: server, since: 1s}
  - {corrupt: 0}
