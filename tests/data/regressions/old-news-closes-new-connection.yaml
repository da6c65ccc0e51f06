name: old-news-closes-new-connection
description: Old word that an NI is down must not close a connection that it has just dialled
seed: 28462
duration: 241s
nodes:
  a: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1], peer_credits: 255, lnet_retry_count: 0}
  b: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: b, to: a, op: put, size: 6604, inflight: 1, start: 81340us, count: 1}
  - {from: a, to: b, op: put, size: 1, inflight: 3, start: 81340us, count: 14}
  - {from: a, to: b, op: put, size: 0..1, start: 240s, count: 1}
  - {from: b, to: a, op: get, size: 0..1, start: 240s, count: 1}
steps:
  - {at: 81340us, inject: addr-move, target: b, for: 1us, upon: PUT_NAK, until: 5081560us, optional: true}
  - {at: 81340us, inject: reset, target: a, for: 3us, upon: PUT_DONE, until: 5591340us, optional: true}
  - {at: 6281357us, inject: addr-move, target: 192.0.2.2@o2ib, for: 1us, optional: true}
  - {at: 6281340us, inject: addr-move, target: 198.51.100.1@o2ib1, for: 32us, upon: LNET_ACK, until: 11283540us, optional: true}
expect:
  - {failed: 0, max_stall: 500ms, since: 240s, sent: ">=0"}
  - {sent: ">=0", delivered: ">=0", until: 240s}
  - {ni: all, state: up}
