name: LU-17325
description: Every connection manager's event is safe, on a connection that is up or on its way.
nodes:
  client: {nids: [192.0.2.1@o2ib]}
  server: {nids: [192.0.2.2@o2ib]}
traffic:
  - {from: client, to: server, op: put, size: 256, rate: 100/s}
steps:
  # On an established connection, at both ends.
  - {at: 100ms, inject: cm-event, value: unreachable, target: client}
  - {at: 100ms, inject: cm-event, value: unreachable, target: server}
  - {at: 120ms, inject: cm-event, value: addr-error, target: client}
  - {at: 120ms, inject: cm-event, value: addr-error, target: server}
  - {at: 140ms, inject: cm-event, value: route-error, target: client}
  - {at: 140ms, inject: cm-event, value: route-error, target: server}
  - {at: 160ms, inject: cm-event, value: connect-error, target: client}
  - {at: 160ms, inject: cm-event, value: connect-error, target: server}
  - {at: 180ms, inject: cm-event, value: rejected, target: client}
  - {at: 180ms, inject: cm-event, value: rejected, target: server}
  - {at: 200ms, inject: cm-event, value: established, target: client}
  - {at: 200ms, inject: cm-event, value: established, target: server}
  - {at: 220ms, inject: cm-event, value: timewait-exit, target: client}
  - {at: 220ms, inject: cm-event, value: timewait-exit, target: server}
  # While dialling, one event for each attempt. The last leaves its attempt to succeed.
  - {at: 400ms, inject: cm-event, value: disconnected, target: client}
  - {at: 400ms, inject: cm-event, value: unreachable, target: client, upon: connect, nth: 1}
  - {at: 400ms, inject: cm-event, value: addr-error, target: client, upon: connect, nth: 2}
  - {at: 400ms, inject: cm-event, value: route-error, target: client, upon: connect, nth: 3}
  - {at: 400ms, inject: cm-event, value: connect-error, target: client, upon: connect, nth: 4}
  - {at: 400ms, inject: cm-event, value: rejected, target: client, upon: connect, nth: 5}
  - {at: 400ms, inject: cm-event, value: established, target: client, upon: connect, nth: 6}
  - {at: 400ms, inject: cm-event, value: disconnected, target: client, upon: connect, nth: 7}
  - {at: 400ms, inject: cm-event, value: timewait-exit, target: client, upon: connect, nth: 8}
duration: 2s
expect:
  - {event: cm-ignored, cause: unreachable, times: 2, until: 400ms}
  - {event: cm-ignored, times: 12, until: 400ms}
  - {never: conn-down, until: 400ms}
  - {failed: 0, until: 300ms}
  - {delivered: ">0", failed: 0, since: 1700ms}
