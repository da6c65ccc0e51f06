name: hold-completions
description: Sends complete late; traffic waits, and no buffer is given back early.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 200ms, inject: hold-completions, target: client, for: 500ms}
duration: 1s
expect:
  - {never: conn-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 200ms..600ms}
