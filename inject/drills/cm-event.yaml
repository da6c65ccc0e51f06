name: cm-event
description: A connection manager's error on an established connection is noted and ignored.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 200ms, inject: cm-event, value: route-error, target: 192.0.2.1@o2ib}
duration: 500ms
expect:
  - {event: cm-ignored, nid: 192.0.2.1@o2ib, cause: route-error}
  - {never: conn-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
