name: reject
description: A listener has no resources for a while; the sender is told, and connects later.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 0s, inject: reject, value: no-resources, target: server, for: 500ms}
duration: 1500ms
expect:
  - order:
      - {event: reject, host: client, reason: no-resources, retry: false}
      - {event: op-failed, error: ECONNREFUSED}
      - {event: conn-up, host: client}
  - {delivered: ">0", failed: 0, since: 1s}
