name: more-requests-than-buffers
description: Requests too large for one message, from more clients than there is room for, all wait and are served
duration: 1s
nodes:
  server: {nids: [198.18.0.1@o2ib]}
  client: {nids: [198.18.1.1@o2ib], count: 200, stop: 1ms, close: 500ms}
traffic:
  - {from: client, to: server, op: put, size: 3977, match: requests, count: 1}
expect:
  - {delivered: 200, failed: 0}
