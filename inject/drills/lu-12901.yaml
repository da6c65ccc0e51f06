name: LU-12901
description: A depth too large for the device is lowered until it fits, and remembered.
nodes:
  client: {nids: [192.0.2.1@o2ib], peer_credits: 128}
  server: {nids: [192.0.2.2@o2ib], peer_credits: 128}
  tiny: {nids: [198.51.100.1@o2ib1], peer_credits: 128}
  other-server: {nids: [198.51.100.2@o2ib1], peer_credits: 128}
traffic:
  - {name: fits, from: client, to: server, op: put, size: 256, rate: 20/s}
  - {name: never-fits, from: tiny, to: other-server, op: put, size: 256, count: 1}
steps:
  - {at: 0s, inject: small-device, value: 320, target: client, for: 1m}
  - {at: 0s, inject: small-device, value: 4, target: tiny, for: 1m}
  - {at: 720ms, inject: disconnect, target: client}
duration: 1s
expect:
  - {event: depth-lowered, host: client, offered_depth: 128, times: 1}
  - {event: conn-up, host: client, queue_depth: 2..127, times: 2}
  - {traffic: fits, failed: 0, lost: 0, duplicated: 0, corrupt: 0}
  - {event: queue-error, host: tiny}
  - {traffic: never-fits, failed: 1}
