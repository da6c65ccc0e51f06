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
        expr: increase(host:lndtrace_harmful_rejects:sum[15m]) > 2.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }}: connections are being rejected ({{ $labels.reason }}, {{ $labels.direction }})"
          runbook: Find the peer with lndtrace top, then run lndtrace explain on both kernel logs.

      - alert: LndtraceCreditStarvation
        expr: increase(lndtrace_credit_starvations_total{injected="false"}[15m]) > 2.5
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
