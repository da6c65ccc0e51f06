name: LU-12065
description: Completions that come too late are reported as that, not as a lack of credits.
# The timeout is 1 s rather than 50 to keep the drill short.
nodes:
  client: {nids: [192.0.2.1@o2ib], timeout: 1}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 8KiB, rate: 10/s}
steps:
  - {at: 250ms, inject: hold-completions, target: client, for: 2s}
duration: 2500ms
expect:
  - {event: timeout, host: client, cause: completions-late, credits: ">0"}
  - {never: timeout, cause: no-credits}
  - {never: credit-stall}
  - {lost: 0, duplicated: 0, corrupt: 0}
