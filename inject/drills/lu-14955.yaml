name: LU-14955
description: With every NI flagged fatal, sends are still tried.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 300ms, inject: device-fatal, target: client, for: 1s}
duration: 1500ms
expect:
  - {event: ni-down, host: client, times: 2}
  - {delivered: ">0", since: 500ms, until: 1s}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
