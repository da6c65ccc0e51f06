# For "promtool test rules". In each test the host "bad" fires the alert and the others stay quiet.
rule_files:
  - ../../dashboards/alerts.yml
evaluation_interval: 1m

tests:
  - name: port flapping
    interval: 1m
    input_series:
      - {series: 'lndtrace_device_events_total{host="bad",event="port-err",injected="false"}', values: 0x20 1 2 3x30}
      - {series: 'lndtrace_device_events_total{host="twice",event="port-err",injected="false"}', values: 0x20 1 2x31}
      - {series: 'lndtrace_device_events_total{host="drill",event="port-err",injected="true"}', values: 0+5x53}
      - {series: 'lndtrace_device_events_total{host="gids",event="gid-change",injected="false"}', values: 0+5x53}
    promql_expr_test:
      - {expr: &hosts 'count by (alertname, host) (ALERTS{alertstate="firing"})', eval_time: 22m}
      - {expr: *hosts, eval_time: 24m, exp_samples: [{labels: '{alertname="LndtracePortFlapping",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 45m}

  - name: device fatal
    interval: 1m
    input_series:
      - {series: 'lndtrace_device_events_total{host="bad",device="mlx5_0",event="device-fatal",injected="false"}', values: 0x5 1x30}
      - {series: 'lndtrace_device_events_total{host="long-ago",event="device-fatal",injected="false"}', values: 1x36}
      - {series: 'lndtrace_device_events_total{host="drill",event="device-fatal",injected="true"}', values: 0x5 1x30}
    promql_expr_test:
      - {expr: *hosts, eval_time: 5m}
      - {expr: *hosts, eval_time: 6m, exp_samples: [{labels: '{alertname="LndtraceDeviceFatal",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 30m}
    alert_rule_test:
      - alertname: LndtraceDeviceFatal
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, host: bad, device: mlx5_0, event: device-fatal, injected: "false"}
            exp_annotations:
              summary: "bad: mlx5_0 reported a fatal error"
              runbook: Every NI on the device is lost. Keep the kernel log. Fail over or unmount Lustre, then reset the device or reboot.

  - name: NI down
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_up{host="bad",nid="a"}', values: 1 1 0x5 1x5}
      - {series: 'lndtrace_ni_injected{host="bad",nid="a"}', values: 0x13}
      - {series: 'lndtrace_ni_up{host="bad",nid="drilled"}', values: 1 1 0x5 1x5}
      - {series: 'lndtrace_ni_injected{host="bad",nid="drilled"}', values: 0 0 1x5 0x5}
      - {series: 'lndtrace_ni_up{host="blip",nid="a"}', values: 1 1 1 0 1x9}
      - {series: 'lndtrace_ni_injected{host="blip",nid="a"}', values: 0x13}
    promql_expr_test:
      - {expr: *hosts, eval_time: 2m}
      - {expr: *hosts, eval_time: 3m, exp_samples: [{labels: '{alertname="LndtraceNIDown",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 9m}

  - name: harmful rejects, on a NID whose series is new
    interval: 1m
    input_series:
      - {series: 'lndtrace_rejects_total{host="bad",reason="fatal",harmful="true",injected="false"}', values: 0x50}
      - {series: 'lndtrace_rejects_total{host="bad",nid="a",reason="fatal",harmful="true",injected="false"}', values: _x20 4x30}
      - {series: 'lndtrace_rejects_total{host="once",reason="no-listener",harmful="true",injected="false"}', values: 0x19 1x30}
      - {series: 'lndtrace_rejects_total{host="negotiating",reason="queue-depth",harmful="false",injected="false"}', values: 0+9x50}
      - {series: 'lndtrace_rejects_total{host="drill",reason="fatal",harmful="true",injected="true"}', values: 0+9x50}
    promql_expr_test:
      - {expr: *hosts, eval_time: 19m}
      - {expr: *hosts, eval_time: 22m, exp_samples: [{labels: '{alertname="LndtraceHarmfulRejects",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 45m}

  - name: credit starvation
    interval: 1m
    input_series:
      - {series: 'lndtrace_credit_starvations_total{host="bad",injected="false"}', values: 0x20 1 2 3x30}
      - {series: 'lndtrace_credit_starvations_total{host="once",injected="false"}', values: 0x20 1x32}
      - {series: 'lndtrace_credit_starvations_total{host="drill",injected="true"}', values: 0+9x53}
      - {series: 'lndtrace_credit_stalls_total{host="busy"}', values: 0+90000x53}
    promql_expr_test:
      - {expr: *hosts, eval_time: 22m}
      - {expr: *hosts, eval_time: 24m, exp_samples: [{labels: '{alertname="LndtraceCreditStarvation",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 45m}

  - name: slow recovery
    interval: 1m
    input_series:
      - {series: 'lndtrace_recovery_duration_seconds_count{host="bad",injected="false"}', values: 0x5 1x30}
      - {series: 'lndtrace_recovery_duration_seconds_bucket{host="bad",injected="false",le="60"}', values: 0x36}
      - {series: 'lndtrace_recovery_duration_seconds_count{host="quick",injected="false"}', values: 0x5 1x30}
      - {series: 'lndtrace_recovery_duration_seconds_bucket{host="quick",injected="false",le="15"}', values: 0x36}
      - {series: 'lndtrace_recovery_duration_seconds_bucket{host="quick",injected="false",le="60"}', values: 0x5 1x30}
      - {series: 'lndtrace_recovery_duration_seconds_count{host="drill",injected="true"}', values: 0x5 1x30}
      - {series: 'lndtrace_recovery_duration_seconds_bucket{host="drill",injected="true",le="60"}', values: 0x36}
    promql_expr_test:
      - {expr: *hosts, eval_time: 5m}
      - {expr: *hosts, eval_time: 7m, exp_samples: [{labels: '{alertname="LndtraceSlowRecovery",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 30m}

  - name: tracer blind
    interval: 1m
    input_series:
      - {series: 'lndtrace_hook_attached{host="bad",hook="a",module="ib_core"}', values: 1 0x9 1x30}
      - {series: 'lndtrace_blind_seconds_total{host="bad-for-a-while"}', values: 0 90x40}
      - {series: 'lndtrace_blind_seconds_total{host="reloaded"}', values: 0 1x40}
      - {series: 'lndtrace_hook_attached{host="reloaded",hook="a",module="ib_core"}', values: 1 0 0 1x38}
      - {series: 'lndtrace_hook_attached{host="no-lustre",hook="a",module="ib_core"}', values: 1x41}
      - {series: 'lndtrace_hook_attached{host="no-lustre",hook="b",module="ko2iblnd"}', values: 0x41}
      - {series: 'lndtrace_hook_attached{host="drill",hook="a",module="ib_core"}', values: 1 0x9 1x30}
      - {series: 'lndtrace_faults_total{host="drill",fault="remove"}', values: 0 1x40}
      - {series: 'lndtrace_faults_active{host="drill",fault="remove"}', values: 0 1x9 0x30}
    promql_expr_test:
      - {expr: *hosts, eval_time: 4m}
      - expr: *hosts
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="LndtraceTracerBlind",host="bad"}', value: 1}
          - {labels: '{alertname="LndtraceTracerBlind",host="bad-for-a-while"}', value: 1}
      - {expr: *hosts, eval_time: 30m}

  - name: LNet unread
    interval: 1m
    input_series:
      - {series: 'lndtrace_lnet_unread{host="bad"}', values: 0 1x9 0x30}
      - {series: 'lndtrace_lnet_unread{host="once"}', values: 0 1 0x39}
    promql_expr_test:
      - {expr: *hosts, eval_time: 4m}
      - {expr: *hosts, eval_time: 7m, exp_samples: [{labels: '{alertname="LndtraceLNetUnread",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 30m}

  - name: losing events
    interval: 1m
    input_series:
      - {series: 'lndtrace_lost_events_total{host="bad"}', values: 0x5 7x30}
      - {series: 'lndtrace_faults_total{host="bad",fault="flap"}', values: 0x36}
      - {series: 'lndtrace_faults_active{host="bad",fault="flap"}', values: 0x36}
      - {series: 'lndtrace_lost_events_total{host="drill"}', values: 0x5 7x30}
      - {series: 'lndtrace_faults_total{host="drill",fault="flap"}', values: 0x5 1x30}
      - {series: 'lndtrace_faults_active{host="drill",fault="flap"}', values: 0x36}
    promql_expr_test:
      - {expr: *hosts, eval_time: 5m}
      - {expr: *hosts, eval_time: 7m, exp_samples: [{labels: '{alertname="LndtraceLosingEvents",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 30m}

  - name: exporter down
    interval: 1m
    input_series:
      - {series: 'up{job="lndtrace",host="bad"}', values: 1 0x9 1x5}
      - {series: 'up{job="lndtrace",host="restarted"}', values: 1 0 0 1x13}
      - {series: 'up{job="node",host="another-job"}', values: 0x16}
    promql_expr_test:
      - {expr: *hosts, eval_time: 4m}
      - {expr: *hosts, eval_time: 7m, exp_samples: [{labels: '{alertname="LndtraceExporterDown",host="bad"}', value: 1}]}
      - {expr: *hosts, eval_time: 14m}
