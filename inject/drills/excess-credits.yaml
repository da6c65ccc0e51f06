name: excess-credits
description: A peer returns too many credits, which closes that connection alone.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 300ms, inject: excess-credits, target: 192.0.2.1@o2ib, upon: PUT_ACK, direction: received, count: 1}
duration: 1s
expect:
  - order:
      - {event: protocol-error, nid: 192.0.2.1@o2ib, cause: too-many-credits}
      - {event: conn-down, nid: 192.0.2.1@o2ib, error: EPROTO}
  - {never: conn-down, nid: 198.51.100.1@o2ib1}
  - {failed: ">0", lost: 0, duplicated: 0, corrupt: 0}
  - {delivered: ">0", failed: 0, since: 800ms}
