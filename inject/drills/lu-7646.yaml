name: LU-7646
description: A race winner whose own connect is stuck gives way after 20 rejects.
nodes:
  client: {nids: [192.0.2.1@o2ib], race: kernel}
  server: {nids: [192.0.2.2@o2ib], race: kernel}
traffic:
  - {from: server, to: client, op: put, size: 256, count: 1}
  - {from: client, to: server, op: put, size: 256, count: 1, start: 100ms}
steps:
  - {at: 0s, inject: hold-connect, target: server, for: 1m}
duration: 11500ms
expect:
  - {event: reject, host: server, reason: race, times: 20}
  - {event: conn-up, host: client, direction: sent, attempts: 21}
  - {delivered: 2, failed: 0}
