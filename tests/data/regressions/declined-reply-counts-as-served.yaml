name: declined-reply-counts-as-served
description: A GET that timed out before its REPLY was offered fails at its target too
duration: 1s
nodes:
  a: {nids: [192.0.2.1@o2ib], lnet_peer_discovery_disabled: 1}
  b: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: a, to: b, op: put, size: 65536, inflight: 6, start: 37800us, count: 6}
  - {from: a, to: b, op: get, size: 4317, start: 37968us, count: 1, timeout: 130us, name: get}
expect:
  - {traffic: get, failed: 1, delivered: 0}
