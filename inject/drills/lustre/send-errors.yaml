name: lustre/send-errors
description: A client's sends on one rail fail, and LNet sends them again.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  # The error closes the connection. A transfer that is queued on it can set off the defect of
  # flushed-regions, so there is only one at a time.
  - {from: client, to: server, op: get, size: 64KiB, inflight: 1}
steps:
  - {at: 1s, inject: drop, value: remote-dropped, target: client/1, for: 1s, settle: 3m}
duration: 3s
expect:
  - {resent: ">0", corrupt: 0}
  - {delivered: ">0", since: 2s}
