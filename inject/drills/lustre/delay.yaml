name: lustre/delay
description: A server's sends on one rail leave a second late, and no transfer fails.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: get, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: delay, delay: 1s, target: server/1, for: 2s, settle: 3m}
duration: 4s
expect:
  - {failed: 0, corrupt: 0, resent: 0}
