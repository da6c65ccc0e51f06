name: lustre/router-qp-error
description: A router's connections to its clients break under load, and traffic comes back.
nodes:
  client: {kind: kernel}
  router: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: get, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: qp-error, target: router/1, settle: 3m}
duration: 3s
expect:
  - {route: router, host: client, state: up}
  - {corrupt: 0}
  - {delivered: ">0", since: 2s}
