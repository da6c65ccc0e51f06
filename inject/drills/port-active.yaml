name: port-active
description: A port-active for a port that never went down changes nothing.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, inflight: 4, rate: 40/s}
steps:
  - {at: 200ms, inject: port-active, target: 192.0.2.1@o2ib}
duration: 500ms
expect:
  - {event: port-active, host: client, within: 10ms}
  - {never: ni-down}
  - {never: conn-down}
  - {failed: 0, lost: 0, duplicated: 0, corrupt: 0, max_stall: 10ms}
