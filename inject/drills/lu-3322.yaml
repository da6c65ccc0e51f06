name: LU-3322
description: Nodes with different peer_credits agree on the lower, and remember it.
nodes:
  big-client: {nids: [192.0.2.1@o2ib], peer_credits: 128}
  small-server: {nids: [192.0.2.2@o2ib], peer_credits: 8}
  small-client: {nids: [198.51.100.1@o2ib1], peer_credits: 8}
  big-server: {nids: [198.51.100.2@o2ib1], peer_credits: 128}
traffic:
  - {from: big-client, to: small-server, op: put, size: 256, rate: 20/s}
  - {from: small-client, to: big-server, op: put, size: 256, rate: 20/s}
steps:
  - {at: 320ms, inject: disconnect, target: big-client}
duration: 700ms
expect:
  - order:
      - {event: reject, host: big-client, reason: queue-depth, queue_depth: 8, retry: true}
      - {event: conn-up, host: big-client, queue_depth: 8}
      - {event: conn-down, host: big-client}
      - {event: conn-up, host: big-client, queue_depth: 8, attempts: 1}
  - {event: reject, host: big-client, times: 1}
  - {event: conn-up, host: small-client, queue_depth: 8}
  - {never: reject, host: small-client}
  - {never: conn-failed}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
