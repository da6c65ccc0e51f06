name: "Rehearsal of guest2"
description: "Faults on one rail at a time, under checked file I/O from guest1."
nodes:
  client: {kind: kernel, host: "guest1", nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {kind: kernel, host: "guest2", nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, op: file, dir: "/run/scratch", size: 1024KiB, inflight: 2}
# With settle, these times stand still after a fault until recovery is full.
steps:
  - {at: 5s, inject: qp-error, target: client/1, settle: 45s}  # 192.0.2.1@o2ib
  - {at: 10s, inject: qp-error, target: client/2, settle: 45s}  # 198.51.100.1@o2ib1
  - {at: 15s, inject: qp-error, target: server/1, settle: 45s}  # 192.0.2.2@o2ib
  - {at: 20s, inject: qp-error, target: server/2, settle: 45s}  # 198.51.100.2@o2ib1
  - {at: 25s, inject: blackhole, target: client/1, for: 20s, settle: 45s}  # 192.0.2.1@o2ib
  - {at: 50s, inject: blackhole, target: client/2, for: 20s, settle: 45s}  # 198.51.100.1@o2ib1
  - {at: 75s, inject: blackhole, target: server/1, for: 20s, settle: 45s}  # 192.0.2.2@o2ib
  - {at: 100s, inject: blackhole, target: server/2, for: 20s, settle: 45s}  # 198.51.100.2@o2ib1
  - {at: 125s, inject: port-err, target: client/1, for: 5s, settle: 45s}  # 192.0.2.1@o2ib
  - {at: 135s, inject: port-err, target: client/2, for: 5s, settle: 45s}  # 198.51.100.1@o2ib1
  - {at: 145s, inject: port-err, target: server/1, for: 5s, settle: 45s}  # 192.0.2.2@o2ib
  - {at: 155s, inject: port-err, target: server/2, for: 5s, settle: 45s}  # 198.51.100.2@o2ib1
  - {at: 165s, inject: device-fatal, target: client/1, for: 5s, settle: 45s}  # 192.0.2.1@o2ib
  - {at: 175s, inject: device-fatal, target: client/2, for: 5s, settle: 45s}  # 198.51.100.1@o2ib1
  - {at: 185s, inject: device-fatal, target: server/1, for: 5s, settle: 45s}  # 192.0.2.2@o2ib
  - {at: 195s, inject: device-fatal, target: server/2, for: 5s, settle: 45s}  # 198.51.100.2@o2ib1
duration: 205s
expect:
  - {corrupt: 0, lost: 0}
  - {failed: 0}
  - {never: eviction, host: client}
  # A fault on an idle rail shows nothing.
  - {rail: client/1, before: busy}
  - {rail: client/2, before: busy}
  - {rail: server/1, before: busy}
  - {rail: server/2, before: busy}
