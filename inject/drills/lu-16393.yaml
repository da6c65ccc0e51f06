name: LU-16393
description: A connect while the server is starting is rejected as too early, not as fatal.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 256, rate: 10/s}
steps:
  - {at: 0s, inject: slow-start, target: server, for: 500ms}
duration: 1500ms
expect:
  - order:
      - {event: reject, host: client, reason: too-early}
      - {event: conn-up, host: client}
  - {never: reject, reason: fatal}
  - {delivered: ">0", failed: 0, since: 1s}
