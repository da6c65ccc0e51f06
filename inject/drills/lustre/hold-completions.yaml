name: lustre/hold-completions
description: A server's rail completes nothing for 2 s, and no transfer fails.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: hold-completions, target: server/1, for: 2s, settle: 3m}
duration: 4s
expect:
  - {failed: 0, corrupt: 0, resent: 0}
