name: v1-keepalive-without-credit
description: Version 1 must find a half-open connection even with no credit for a NOOP
seed: 7581
duration: 206s
nodes:
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], ack_timeout: 0}
  c: {nids: [192.0.2.3@o2ib, 198.51.100.3@o2ib1], version: 1}
traffic:
  - {from: c, to: b, op: put, size: 0..994, inflight: 15, start: 200ms, count: 77}
  - {from: b, to: c, op: put, size: 0..1, start: 205s, count: 3}
steps:
  - {at: 200046us, inject: blackhole, target: 198.51.100.3@o2ib1, for: 550ms, via: process}
  - {at: 600102us, inject: blackhole, target: c, for: 4900us}
expect:
  - {failed: 0, max_stall: 1s, since: 205s}
  - {ni: all, state: up}
