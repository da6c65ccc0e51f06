# Prometheus rules for lndtrace. Each alert has an entry of its name in docs/monitoring.md.
# increase() extrapolates, so "3 or more" is written "> 2.5".
groups:
  - name: lndtrace
    rules:
      # Summed first, so that a reject on a NID never seen before shows as an increase.
      - record: host:lndtrace_harmful_rejects:sum
        expr: sum without (nid, device, port) (lndtrace_rejects_total{harmful="true", injected="false"})

      - record: host:lndtrace_faults:recent15m
        expr: |
          sum without (fault) (
            increase(lndtrace_faults_total[15m]) + max_over_time(lndtrace_faults_active[15m])
          )

      # When each NID was last seen on a host, which is the "suspect" for trouble with that NID. The
      # rule reads its own result, so that a dead server keeps its name for a week.
      - record: nid:lndtrace_owner:timestamp
        expr: |
          topk by (nid) (1,
            max by (nid, suspect) (label_replace(timestamp(lndtrace_ni_up), "suspect", "$1", "host", "(.*)"))
              or nid:lndtrace_owner:timestamp > time() - 7 * 86400
          )

      # LNet never forgets a client that has left, nor raises its health. One that runs an exporter
      # has not left.
      - record: host_peer:lndtrace_peer_health:low
        expr: |
          lndtrace_peer_health < 900 unless on (host, peer) (
            sum by (host, peer) (lndtrace_peer_messages_total != bool lndtrace_peer_messages_total offset 1h) == 0
              and on (host, peer) lndtrace_peer_health offset 1h < 900
              unless on (peer) label_replace(lndtrace_ni_up, "peer", "$1", "nid", "(.*)")
          )

      # One series for each kind of trouble that a node has with a peer, outside drills.
      - record: host_peer:lndtrace_trouble:recent5m
        expr: |
          group by (host, peer, why) (
            label_replace(
              increase(lndtrace_peer_stalls_total[5m]) > 0 or max_over_time(lndtrace_peer_stalled_messages[5m]) > 0,
              "why", "stall", "", "")
            or label_replace(host_peer:lndtrace_peer_health:low, "why", "health", "", "")
            or label_replace(label_replace(lndtrace_route_up == 0, "peer", "$1", "gateway", "(.*)"), "why", "route", "", "")
            or label_replace(
              increase(lndtrace_peer_timeouts_total[5m]) > 0
                or increase(lndtrace_peer_send_failures_total[5m]) > 0
                or increase(lndtrace_peer_errors_total[5m]) > 0
                or increase(lndtrace_peer_credit_starvations_total[5m]) > 0
                or increase(lndtrace_peer_rejects_total[5m]) > 0
                  and on (host) increase(host:lndtrace_harmful_rejects:sum{reason=~"no-listener|timeout"}[5m]) > 0,
              "why", "errors", "", "")
          ) unless on (host) host:lndtrace_faults:recent15m > 0

      # The same, with the peer's host as the suspect, or its NID if it runs no exporter.
      # "other" stands for different peers on each node.
      - record: host_peer:lndtrace_trouble:named
        expr: |
          (
            host_peer:lndtrace_trouble:recent5m * on (peer) group_left (suspect)
              group by (peer, suspect) (label_replace(nid:lndtrace_owner:timestamp, "peer", "$1", "nid", "(.*)"))
            or on (host, peer, why) label_replace(host_peer:lndtrace_trouble:recent5m{peer!="other"}, "suspect", "$1", "peer", "(.*)")
          ) unless on (suspect) label_replace(host:lndtrace_faults:recent15m > 0, "suspect", "$1", "host", "(.*)")

      - record: host_suspect:lndtrace_trouble:named
        expr: group by (host, suspect) (host_peer:lndtrace_trouble:named)

      # Blame goes to the end that is in more trouble: a server that 100 clients cannot reach, or a
      # client that cannot reach 100 servers.
      - record: host_peer:lndtrace_trouble:blamed
        expr: |
          host_peer:lndtrace_trouble:named and on (host, suspect) (
            host_suspect:lndtrace_trouble:named * on (suspect) group_left count by (suspect) (host_suspect:lndtrace_trouble:named)
              >= on (host) group_left count by (host) (host_suspect:lndtrace_trouble:named)
          )
          or on (host, peer, why) label_replace(host_peer:lndtrace_trouble:named, "suspect", "$1", "host", "(.*)")

      - record: suspect:lndtrace_troubled_nodes:count
        expr: count by (suspect) (group by (host, suspect) (host_peer:lndtrace_trouble:blamed))

      - record: suspect:lndtrace_troubled_nodes:widespread
        expr: |
          suspect:lndtrace_troubled_nodes:count > 1
            >= scalar(count(group by (host) (lndtrace_events_total or lndtrace_ni_up))) / 10

      # Nodes whose own symptoms are explained by a peer that others have trouble with too.
      - record: host:lndtrace_bystander:info
        expr: |
          group by (host) (
            host_peer:lndtrace_trouble:blamed{why=~"stall|errors"} and on (suspect) suspect:lndtrace_troubled_nodes:count > 1
          )

      # A suspect that says itself that an NI is down has paged already.
      - alert: LndtracePeerFailing
        expr: |
          suspect:lndtrace_troubled_nodes:widespread
            unless on (suspect) label_replace(lndtrace_ni_up == 0, "suspect", "$1", "host", "(.*)")
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.suspect }}: {{ $value }} nodes have trouble with it"
          runbook: Look at that server or router, not at its clients. If it is up, run lndtrace doctor there.

      - alert: LndtraceStall
        expr: count by (suspect) (group by (host, suspect) (host_peer:lndtrace_trouble:blamed{why="stall"}))
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.suspect }}: messages stalled on {{ $value }} node(s), on their way to
            {{- range printf "topk(3, count by (peer) (host_peer:lndtrace_trouble:blamed{why='stall', suspect=%q}))" $labels.suspect
              | query | sortByLabel "peer" }} {{ .Labels.peer }}{{ end }}
          runbook: Run lndtrace top at both ends to see what they wait for. If it is one rail, check that rail's path.

      - alert: LndtracePeerHealthLow
        expr: count by (suspect) (group by (host, suspect) (host_peer:lndtrace_trouble:blamed{why="health"}))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.suspect }}: sends have failed, and {{ $value }} node(s) hold a peer's health low"
          runbook: Find the rail on the fleet dashboard, and mend its path. Health returns by itself.

      - alert: LndtracePeerErrors
        expr: count by (suspect) (group by (host, suspect) (host_peer:lndtrace_trouble:blamed{why="errors"})) > 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.suspect }}: {{ $value }} nodes fail to connect or send to it"
          runbook: Check that it is up and that LNet runs there. If so, run lndtrace doctor there.

      - alert: LndtraceRouteDown
        expr: count by (suspect) (group by (host, suspect) (host_peer:lndtrace_trouble:blamed{why="route"}))
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.suspect }}: routes are down on {{ $value }} node(s)"
          runbook: Run lndtrace doctor there. A router must be forwarding, with an NI up on both nets.

      - alert: LndtraceRouterBuffersExhausted
        expr: |
          min by (host, size) (min_over_time(lndtrace_router_buffers_free[1m])) < 0
            unless on (host) host:lndtrace_faults:recent15m > 0
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: messages keep waiting for {{ $labels.size }} router buffers"
          runbook: Look for a stalled next hop with lndtrace top first. Add buffers only if there is none, and memory is free.

      # A timeout in the network lowers the health of both ends, so a dead server does this to its clients.
      - alert: LndtraceNIHealthLow
        expr: |
          lndtrace_ni_health < 900
            unless lndtrace_ni_up == 0
            unless on (host) host:lndtrace_faults:recent15m > 0
            unless on (host) (host_peer:lndtrace_trouble:blamed and on (suspect) suspect:lndtrace_troubled_nodes:widespread)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: the health of {{ $labels.nid }} is {{ $value }} of 1000"
          runbook: Sends from this NI fail. Run lndtrace doctor there, and check its cable and switch port.

      # A port that was never cabled is down too, so it must have an NI or have been up lately.
      - alert: LndtracePortDown
        expr: |
          lndtrace_port_up == 0
            and on (host, device, port) (lndtrace_ni_up or max_over_time(lndtrace_port_up[1h]) == 1)
            unless on (host) lndtrace_faults_active > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.device }}:{{ $labels.port }} stays down"
          runbook: Check its cable, transceiver and switch port, and on InfiniBand the subnet manager.

      - alert: LndtracePortFlapping
        expr: increase(lndtrace_device_events_total{event="port-err", injected="false"}[15m]) > 2.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.device }}:{{ $labels.port }} keeps losing its link"
          runbook: Check the port's error counters, then its cable, transceiver and switch port.

      - alert: LndtraceDeviceFatal
        expr: increase(lndtrace_device_events_total{event="device-fatal", injected="false"}[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.device }} reported a fatal error"
          runbook: Every NI on the device is lost. Keep the kernel log. Fail over or unmount Lustre, then reset the device or reboot.

      - alert: LndtraceNIDown
        expr: lndtrace_ni_up == 0 unless lndtrace_ni_injected == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.nid }} is down"
          runbook: If its port is down, mend the link. If the port is up, run lndtrace doctor there for the remedy.

      - alert: LndtraceHarmfulRejects
        expr: |
          increase(host:lndtrace_harmful_rejects:sum{reason!~"no-listener|timeout"}[15m]) > 2.5
            or increase(host:lndtrace_harmful_rejects:sum[15m]) > 2.5
              unless on (host) last_over_time(host:lndtrace_bystander:info[15m])
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: connections are being rejected ({{ $labels.reason }}, {{ $labels.direction }})"
          runbook: Find the peer with lndtrace top, then run lndtrace explain on both kernel logs.

      - alert: LndtraceCreditStarvation
        expr: |
          increase(lndtrace_credit_starvations_total{injected="false"}[15m]) > 2.5
            unless on (host) last_over_time(host:lndtrace_bystander:info[15m])
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.nid }} keeps waiting a second or more for credits"
          runbook: Find the peer with lndtrace top. It is overloaded, hung or tuned differently.

      # Prometheus 3 spells the bound 60.0.
      - alert: LndtraceSlowRecovery
        expr: |
          increase(lndtrace_recovery_duration_seconds_count{injected="false"}[15m])
            - ignoring (le) increase(lndtrace_recovery_duration_seconds_bucket{injected="false", le=~"60|60.0"}[15m])
          > 0.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.nid }} took over a minute to recover"
          runbook: Compare when the port came back with when the NI did, on the node dashboard.

      - alert: LndtraceTracerBlind
        expr: |
          (
            max without (hook, module) (lndtrace_hook_attached{module="ib_core"}) == 0
              or increase(lndtrace_blind_seconds_total[15m]) > 60
          ) unless host:lndtrace_faults:recent15m > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: the tracer cannot see RDMA events"
          runbook: The node's other alerts cannot fire. Run lndtrace doctor there.

      - alert: LndtraceLNetUnread
        expr: lndtrace_lnet_unread == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: the exporter cannot read LNet's state"
          runbook: Alerts on its NIs, peers and routes cannot fire. Run lndtrace doctor there.

      - alert: LndtraceLosingEvents
        expr: increase(lndtrace_lost_events_total[15m]) > 0 unless host:lndtrace_faults:recent15m > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: the tracer is losing events"
          runbook: The node's counts are too low. Find the storm with lndtrace top, or raise --buffer.

      - alert: LndtraceExporterDown
        expr: up{job="lndtrace"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: the exporter does not answer"
          runbook: If the node is up, see systemctl status lndtrace-export there.
