name: slow-start
description: A server is not ready at first; the client is turned away, and connects later.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 0s, inject: slow-start, target: server, for: 500ms}
duration: 1500ms
expect:
  - {event: reject, host: client, reason: too-early}
  - {never: conn-up, until: 400ms}
  - {delivered: ">0", failed: 0, since: 1s}
