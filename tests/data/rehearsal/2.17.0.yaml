name: "Rehearsal of guest2"
description: "Faults on one rail at a time, under checked file I/O from guest1."
nodes:
  client: {kind: kernel, host: "guest1", nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {kind: kernel, host: "guest2", nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, op: file, dir: "/run/scratch", size: 1024KiB, inflight: 1}
# With settle, these times stand still after a fault until recovery is full and steady.
steps:
  - {at: 6s, inject: blackhole, target: client/1, for: 20s, settle: 120s, steady: 6s}  # 192.0.2.1@o2ib
  - {at: 27s, inject: blackhole, target: client/2, for: 20s, settle: 120s, steady: 6s}  # 198.51.100.1@o2ib1
  - {at: 48s, inject: blackhole, target: server/1, for: 20s, settle: 120s, steady: 6s}  # 192.0.2.2@o2ib
  - {at: 69s, inject: blackhole, target: server/2, for: 20s, settle: 120s, steady: 6s}  # 198.51.100.2@o2ib1
  - {at: 90s, inject: port-err, target: client/1, for: 5s, settle: 120s, steady: 6s}  # 192.0.2.1@o2ib
  - {at: 96s, inject: port-err, target: client/2, for: 5s, settle: 120s, steady: 6s}  # 198.51.100.1@o2ib1
  - {at: 102s, inject: port-err, target: server/1, for: 5s, settle: 120s, steady: 6s}  # 192.0.2.2@o2ib
  - {at: 108s, inject: port-err, target: server/2, for: 5s, settle: 120s, steady: 6s}  # 198.51.100.2@o2ib1
duration: 114s
expect:
  - {corrupt: 0, lost: 0}
  - {never: assertion}
  - {failed: 0}
  - {never: eviction}
  # A fault on an idle rail shows nothing.
  - {rail: client/1, before: busy}
  - {rail: client/2, before: busy}
  - {rail: server/1, before: busy}
  - {rail: server/2, before: busy}
