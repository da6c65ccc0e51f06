name: reconnect-10000
description: 10,000 clients reconnect to one restarted server.
nodes:
  server: {nids: [10.0.0.1@o2ib]}
  client: {nids: [10.1.0.1@o2ib], count: 10000}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, rate: 1/s}
steps:
  - {at: 2s, inject: restart, target: server, for: 1s}
duration: 6s
expect:
  - {event: conn-up, host: client, times: 10000, until: 2s}
  - {event: conn-down, host: client, times: 10000}
  - {event: conn-up, host: client, times: 10000, since: 3s}
  - {delivered: 20000, failed: 0, since: 4s, max_stall: 10ms}
  - {lost: 0, duplicated: 0, corrupt: 0}
