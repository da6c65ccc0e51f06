name: LU-17480
description: A connect that nobody answers is given up after 12 s, and a late reject is harmless.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {name: first, from: client, to: server, op: put, size: 256, count: 2}
  - {name: later, from: client, to: server, op: put, size: 256, rate: 20/s, start: 13s}
steps:
  - {at: 0s, inject: blackhole, target: server, via: process, for: 12700ms}
  # The second attempt is aborted, and gets its reject while it is being closed.
  - {at: 12400ms, inject: cm-event, value: unreachable, target: client}
  - {at: 12400ms, inject: cm-event, value: rejected, target: client}
duration: 13500ms
expect:
  - {event: conn-failed, error: ETIMEDOUT, blame: both, duration_ns: ">= 12s", by: 12100ms}
  - {event: cm-ignored, cause: rejected, state: closing}
  - {traffic: first, failed: 2}
  - {traffic: later, delivered: ">0", failed: 0}
