name: all-rails-down
description: With both links down, each operation fails once by its deadline; one link is enough.
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}
traffic:
  - {from: client, to: server, op: put, size: 16KiB, inflight: 4, rate: 20/s, timeout: 500ms}
  - {from: client, to: server, op: get, size: 16KiB, inflight: 4, rate: 20/s, timeout: 500ms}
steps:
  - {at: 300ms, inject: link-down, target: 192.0.2.1@o2ib, for: 1m}
  - {at: 300ms, inject: link-down, target: 198.51.100.1@o2ib1, for: 1200ms}
  # Where link-down can only be faked, this is what stops the traffic.
  - {at: 300ms, inject: blackhole, target: 192.0.2.1@o2ib, via: process, for: 1m}
  - {at: 300ms, inject: blackhole, target: 198.51.100.1@o2ib1, via: process, for: 1200ms}
duration: 3s
expect:
  - {sent: ">0", delivered: 0, since: 400ms, until: 800ms}
  - {delivered: ">0", failed: 0, since: 2500ms}
  - {lost: 0, duplicated: 0, corrupt: 0, max_stall: 600ms}
