name: LU-7569
description: Retries against a slow race winner are spaced out, and make no storm.
nodes:
  client: {nids: [192.0.2.1@o2ib], race: kernel}
  server: {nids: [192.0.2.2@o2ib], race: kernel}
traffic:
  - {from: server, to: client, op: put, size: 256, count: 1}
  - {from: client, to: server, op: put, size: 256, count: 1, start: 100ms}
steps:
  - {at: 0s, inject: hold-connect, target: server, for: 2500ms}
duration: 3s
expect:
  - {event: reject, host: client, reason: race, retry: true, times: 2..13}
  - {event: conn-up, host: server, direction: sent}
  - {never: conn-failed}
  - {delivered: 2, failed: 0}
