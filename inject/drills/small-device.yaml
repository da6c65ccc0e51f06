name: small-device
description: A device has small queues, so the queue depth is lowered until it fits.
nodes:
  client: {nids: [192.0.2.1@o2ib], peer_credits: 32}
  server: {nids: [192.0.2.2@o2ib], peer_credits: 32}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 0s, inject: small-device, value: 320, target: server, for: 1m}
duration: 500ms
expect:
  - {event: depth-lowered, host: server}
  - {event: conn-up, host: client, queue_depth: 2..31}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
