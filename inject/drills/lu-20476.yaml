name: LU-20476
description: A disconnect followed at once by UNREACHABLE closes the connection once.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 256, rate: 20/s}
steps:
  - {at: 220ms, inject: cm-event, value: disconnected, target: client}
  - {at: 220ms, inject: cm-event, value: unreachable, target: client}
duration: 600ms
expect:
  - {event: conn-down, host: client, times: 1}
  - {event: cm-ignored, host: client, cause: unreachable}
  - {never: conn-failed}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0}
