name: restart
description: A server restarts; what was in doubt fails once, and traffic resumes.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 8, rate: 20/s}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 8, rate: 20/s, exact: true}
  - {from: server, to: client, op: put, size: 1..8KiB, inflight: 8, rate: 20/s}
  - {from: server, to: client, op: get, size: 1..8KiB, inflight: 8, rate: 20/s}
steps:
  - {at: 400ms, inject: restart, target: server, for: 300ms}
duration: 2s
expect:
  - order:
      - {event: conn-down, host: client}
      - {event: fault-end}
      - {event: peer-restarted, host: client}
  - {delivered: ">0", failed: 0, since: 1500ms}
  - {lost: 0, duplicated: 0, corrupt: 0}
