name: everything
description: Every key of the format.
seed: 7
duration: 2s
link: {speed: 100Gb/s, latency: 1us, disorder: 10}
nodes:
  client:
    nids: [10.0.0.1@o2ib, 10.1.0.1@o2ib1]
    count: 3
    same_device: [10.0.0.1@o2ib, 10.1.0.1@o2ib1]
    start: 10ms
    listen: false
    knows_peers: false
    peer_credits: 16
  server: {nids: [10.0.1.1@o2ib, 10.1.1.1@o2ib1], race: kernel}
  far: {kind: external, nids: 10.0.2.1@o2ib}
  lnet: {kind: kernel, nids: [10.0.3.1@o2ib]}
traffic:
  - {name: bulk, from: client, to: server, op: put, size: 1..1MiB, inflight: 4, ack: false}
  - {from: server, to: client, op: get, exact: true, buffer: scattered, rate: 2.5/s, count: 9}
  - {from: server, to: lnet, op: ping, start: 1s, stop: 1.5s, timeout: 1s}
steps:
  - {at: 1s, inject: loss, target: server, value: 10%, for: 1s}
  - {inject: delay, target: 10.0.0.2@o2ib, peer: 10.0.1.1@o2ib, delay: 1ms, count: 3, via: process}
  - {inject: disconnect, target: client, upon: PUT_ACK, direction: received, nth: 2, repeat: 1, probability: 0.5}
expect:
  - {event: reject, reason: queue-depth, host: client, queue_depth: "<= 8", times: 1..3, by: 1s}
  - {never: conn-down, error: ETIMEDOUT, injected: true, since: 1s, until: 2s}
  - order: [{event: ni-down, within: 1ms}, {event: ni-up, duration_ns: "> 1s"}]
  - {rail: 10.0.1.1@o2ib, before: busy, during: light, after: idle}
  - {ni: all, state: up, health: 900..1000, at: 1s}
  - {traffic: bulk, sent: ">0", failed: 0, max_stall: 10ms, since: 1s}
