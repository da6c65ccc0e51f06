name: LU-12569
description: Credits come back although the server's high-water mark is above the agreed depth.
nodes:
  client: {nids: [192.0.2.1@o2ib], peer_credits: 8}
  server: {nids: [192.0.2.2@o2ib], peer_credits: 128, peer_credits_hiw: 64}
traffic:
  - {from: client, to: server, op: put, size: 256, ack: false, count: 40, timeout: 5s}
duration: 1s
expect:
  - {event: conn-up, host: server, queue_depth: 8, hiw: 1..7}
  - {never: credit-stall}
  - {delivered: 40, failed: 0, max_stall: 10ms}
