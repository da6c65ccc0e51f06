name: LU-15828
description: The high-water mark is scaled to the agreed depth, not clamped just below it.
nodes:
  half: {nids: [192.0.2.1@o2ib], peer_credits: 32, peer_credits_hiw: 16}
  server: {nids: [192.0.2.2@o2ib], peer_credits: 8}
  higher: {nids: [198.51.100.1@o2ib1], peer_credits: 32, peer_credits_hiw: 20}
  other-server: {nids: [198.51.100.2@o2ib1], peer_credits: 8}
traffic:
  - {from: half, to: server, op: put, size: 256, count: 10}
  - {from: higher, to: other-server, op: put, size: 256, count: 10}
duration: 200ms
expect:
  - {event: conn-up, host: half, queue_depth: 8, hiw: 4}
  - {event: conn-up, host: higher, queue_depth: 8, hiw: 5}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
