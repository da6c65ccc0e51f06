name: lustre/reject
description: One rail refuses connections, and the traffic takes the other with no failure.
nodes:
  client: {kind: kernel}
  server: {kind: kernel}
traffic:
  - {from: client, to: server, op: put, size: 64KiB, inflight: 8, start: 1500ms}
steps:
  # Either end may dial. The rail is idle when it is disconnected, so only a reject causes a resend.
  - {at: 0s, inject: reject, target: client/1, peer: server/1, for: 3s, optional: true}
  - {at: 0s, inject: reject, target: server/1, peer: client/1, for: 3s, optional: true, settle: 3m}
  - {at: 1s, inject: disconnect, target: server/1, peer: client/1, optional: true}
duration: 4s
expect:
  - {resent: ">0", failed: 0, corrupt: 0}
