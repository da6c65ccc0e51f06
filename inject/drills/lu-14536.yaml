name: LU-14536
description: A host that is up with no listener fails the send at once, with no retry.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib], listen: false}
traffic:
  - {from: client, to: server, op: put, size: 256, count: 1}
duration: 200ms
expect:
  - {event: reject, reason: no-listener, cm_reason: 8, retry: false, times: 1}
  - {event: op-failed, error: EHOSTUNREACH}
  - {failed: 1, resent: 0, max_stall: 10ms}
