name: LU-15094
description: A client that offers 257 fragments to a server that allows 256 retries at 256.
nodes:
  client: {nids: [192.0.2.1@o2ib], max_frags: 257}
  server: {nids: [192.0.2.2@o2ib], max_frags: 256}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
duration: 200ms
expect:
  - order:
      - {event: reject, host: client, reason: max-frags, max_frags: 256, retry: true}
      - {event: conn-up, host: client, max_frags: 256}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
