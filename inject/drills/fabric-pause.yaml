name: fabric-pause
description: One rail, and then both, pass nothing for 600 ms; no connection or operation is lost.
nodes:
  # It resends nothing, as none does to a kernel peer.
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], lnet_retry_count: 0}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 1..16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 1..16KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: put, size: 1KiB, inflight: 8, rate: 20/s, ack: false}
steps:
  - {at: 500ms, inject: blackhole, target: 192.0.2.1@o2ib, for: 600ms}
  - {at: 1500ms, inject: blackhole, target: client, for: 600ms}
duration: 2500ms
expect:
  - {never: conn-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, resent: 0, max_stall: 500ms..950ms}
