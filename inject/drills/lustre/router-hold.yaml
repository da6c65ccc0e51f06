name: lustre/router-hold
description: A router's far side completes nothing for 1.5 s; no transfer fails, and the route stays up.
nodes:
  client: {kind: kernel}
  router: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8}
steps:
  - {at: 1s, inject: hold-completions, target: router/2, for: 1500ms, settle: 3m}
duration: 3500ms
expect:
  - {route: router, host: client, state: up, at: 2s}
  - {route: router, host: server, state: up, at: 2s}
  - {failed: 0, corrupt: 0, max_stall: ">= 1s"}
