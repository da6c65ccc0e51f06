name: lustre/send-errors
description: A client's sends on one rail fail, and LNet sends them again.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: get, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: drop, value: remote-dropped, target: client/1, for: 1s, settle: 3m}
duration: 3s
expect:
  - {resent: ">0", corrupt: 0}
  - {delivered: ">0", since: 2s}
