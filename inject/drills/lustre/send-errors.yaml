name: lustre/send-errors
description: A client's sends on one rail fail, and LNet sends them again.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  # The error closes the connection. Transfers this small register no memory, so flushed-regions'
  # defect stays out of it.
  - {from: client, to: server, op: get, size: 2KiB, inflight: 8}
steps:
  - {at: 1s, inject: drop, value: remote-dropped, target: client/1, for: 1s, settle: 3m}
duration: 3s
expect:
  - {resent: ">0", corrupt: 0}
  - {delivered: ">0", since: 2s}
