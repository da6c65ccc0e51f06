# For "promtool test rules": the alerts about peers and routers, which name a suspect, and those of
# LNet's state. Each check lists every alert that is firing.
rule_files:
  - ../../dashboards/alerts.yml
evaluation_interval: 1m

tests:
  - name: a stall, whether it fell between two scrapes or its peer had no series before
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_up{host="oss1",nid="1@o2ib1"}', values: 1x30}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="1@o2ib1"}', values: 0x4 1x25}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="9@o2ib"}', values: 7x30}
      - {series: 'lndtrace_peer_stalls_total{host="c2",peer="2@o2ib"}', values: _x5 1x25}
      - {series: 'lndtrace_peer_stalled_messages{host="c2",peer="2@o2ib",cause="lnd"}', values: _x5 8 stale}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="other"}', values: 0x4 1x25}
      - {series: 'lndtrace_peer_credits{host="busy",peer="9@o2ib"}', values: -500x30}
      - {series: 'lndtrace_peer_stalls_total{host="drill",peer="3@o2ib"}', values: 0x4 1x25}
      - {series: 'lndtrace_faults_total{host="drill",fault="blackhole"}', values: 0x4 1x30}
      - {series: 'lndtrace_faults_active{host="drill",fault="blackhole"}', values: 0x4 1x7 0x22}
      - {series: 'lndtrace_ni_up{host="drill",nid="4@o2ib"}', values: 1x30}
      - {series: 'lndtrace_peer_stalls_total{host="peer-of-drill",peer="4@o2ib"}', values: 0x4 1x25}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, host, suspect) (ALERTS{alertstate="firing"})', eval_time: 4m}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="LndtraceStall",suspect="oss1"}', value: 1}
          - {labels: '{alertname="LndtraceStall",suspect="2@o2ib"}', value: 1}
      - {expr: *firing, eval_time: 12m}
    alert_rule_test:
      - alertname: LndtraceStall
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, suspect: oss1}
            exp_annotations:
              summary: "oss1: messages stalled on 1 node(s), on their way to 1@o2ib1"
              runbook: &stall Run lndtrace top at both ends to see what they wait for. If it is one rail, check that rail's path.
          - exp_labels: {severity: warning, suspect: 2@o2ib}
            exp_annotations:
              summary: "2@o2ib: messages stalled on 1 node(s), on their way to 2@o2ib"
              runbook: *stall

  - name: a dead server with two rails and three clients pages once, by name, and no client is blamed
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_up{host="oss1",nid="1@o2ib"}', values: 1x4 stale}
      - {series: 'lndtrace_ni_up{host="oss1",nid="1@o2ib1"}', values: 1x4 stale}
      - {series: 'lndtrace_events_total{host="c1"}', values: 0x60}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="1@o2ib"}', values: 0x4 1+1x25 26x30}
      - {series: 'lndtrace_peer_health{host="c1",peer="1@o2ib1"}', values: 1000x4 0x25 1000x30}
      - {series: 'lndtrace_ni_health{host="c1",nid="c1@o2ib"}', values: 1000x4 500x25 1000x30}
      - {series: 'lndtrace_peer_rejects_total{host="c1",peer="1@o2ib"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_rejects_total{host="c1",reason="no-listener",harmful="true",injected="false"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_credit_starvations_total{host="c1",injected="false"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_events_total{host="c2"}', values: 0x60}
      - {series: 'lndtrace_peer_stalls_total{host="c2",peer="1@o2ib"}', values: 0x4 1+1x25 26x30}
      - {series: 'lndtrace_peer_health{host="c2",peer="1@o2ib1"}', values: 1000x4 0x25 1000x30}
      - {series: 'lndtrace_ni_health{host="c2",nid="c2@o2ib"}', values: 1000x4 500x25 1000x30}
      - {series: 'lndtrace_peer_rejects_total{host="c2",peer="1@o2ib"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_rejects_total{host="c2",reason="no-listener",harmful="true",injected="false"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_credit_starvations_total{host="c2",injected="false"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_events_total{host="c3"}', values: 0x60}
      - {series: 'lndtrace_peer_stalls_total{host="c3",peer="1@o2ib"}', values: 0x4 1+1x25 26x30}
      - {series: 'lndtrace_peer_health{host="c3",peer="1@o2ib1"}', values: 1000x4 0x25 1000x30}
      - {series: 'lndtrace_ni_health{host="c3",nid="c3@o2ib"}', values: 1000x4 500x25 1000x30}
      - {series: 'lndtrace_peer_rejects_total{host="c3",peer="1@o2ib"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_rejects_total{host="c3",reason="no-listener",harmful="true",injected="false"}', values: 0x4 4+4x25 104x30}
      - {series: 'lndtrace_credit_starvations_total{host="c3",injected="false"}', values: 0x4 4+4x25 104x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="LndtracePeerFailing",suspect="oss1"}', value: 1}
          - {labels: '{alertname="LndtraceStall",suspect="oss1"}', value: 1}
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="oss1"}', value: 1}
          - {labels: '{alertname="LndtracePeerErrors",suspect="oss1"}', value: 1}
      - {expr: *firing, eval_time: 38m}
      - {expr: *firing, eval_time: 50m}
      - expr: ALERTS{severity="critical"}
        eval_time: 25m
        exp_samples:
          - {labels: 'ALERTS{alertname="LndtracePeerFailing",alertstate="firing",severity="critical",suspect="oss1"}', value: 1}

  - name: a client that has left stops alerting after an hour, unlike one that talks or is scraped
    interval: 1m
    input_series:
      - {series: 'lndtrace_peer_health{host="oss1",peer="gone@o2ib"}', values: 1000x4 0x70}
      - {series: 'lndtrace_peer_messages_total{host="oss1",peer="gone@o2ib",direction="received"}', values: 9x75}
      - {series: 'lndtrace_peer_health{host="oss2",peer="talks@o2ib"}', values: 1000x4 0x70}
      - {series: 'lndtrace_peer_messages_total{host="oss2",peer="talks@o2ib",direction="sent"}', values: 9x75}
      - {series: 'lndtrace_peer_messages_total{host="oss2",peer="talks@o2ib",direction="received"}', values: 9+1x75}
      - {series: 'lndtrace_peer_health{host="oss3",peer="1@o2ib1"}', values: 1000x4 0x70}
      - {series: 'lndtrace_peer_messages_total{host="oss3",peer="1@o2ib1",direction="received"}', values: 9x75}
      - {series: 'lndtrace_ni_up{host="c1",nid="1@o2ib1"}', values: 1x75}
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="gone@o2ib"}', value: 1}
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="talks@o2ib"}', value: 1}
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="c1"}', value: 1}
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="talks@o2ib"}', value: 1}
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="c1"}', value: 1}

  - name: a server that reports its own NI down pages once too
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_up{host="oss1",nid="1@o2ib"}', values: 1x4 0x9}
      - {series: 'lndtrace_events_total{host="c1"}', values: 0x14}
      - {series: 'lndtrace_peer_timeouts_total{host="c1",peer="1@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_events_total{host="c2"}', values: 0x14}
      - {series: 'lndtrace_peer_timeouts_total{host="c2",peer="1@o2ib"}', values: 0x4 1+1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="LndtraceNIDown",host="oss1"}', value: 1}
          - {labels: '{alertname="LndtracePeerErrors",suspect="oss1"}', value: 1}

  - name: two clients that reach no server are blamed, and not the three servers
    interval: 1m
    input_series:
      - {series: 'lndtrace_events_total{host="c1"}', values: 0x14}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="1@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="2@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="3@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_peer_stalls_total{host="c2",peer="1@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_peer_stalls_total{host="c2",peer="2@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_peer_stalls_total{host="c2",peer="3@o2ib"}', values: 0x4 1+1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="LndtraceStall",suspect="c1"}', value: 1}
          - {labels: '{alertname="LndtraceStall",suspect="c2"}', value: 1}

  - name: trouble on under a tenth of the fleet does not page
    interval: 1m
    input_series:
      - {series: 'lndtrace_events_total{host="c1"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c2"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c3"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c4"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c5"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c6"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c7"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c8"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c9"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c10"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c11"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c12"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c13"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c14"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c15"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c16"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c17"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c18"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c19"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c20"}', values: 0x14}
      - {series: 'lndtrace_events_total{host="c21"}', values: 0x14}
      - {series: 'lndtrace_peer_send_failures_total{host="c1",peer="1@o2ib"}', values: 0x4 1+1x9}
      - {series: 'lndtrace_peer_send_failures_total{host="c2",peer="1@o2ib"}', values: 0x4 1+1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="LndtracePeerErrors",suspect="1@o2ib"}', value: 1}

  - name: two hosts with one NID break no rule
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_up{host="old",nid="1@o2ib"}', values: 1x4 stale}
      - {series: 'lndtrace_ni_up{host="new",nid="1@o2ib"}', values: 1x14}
      - {series: 'lndtrace_peer_stalls_total{host="c1",peer="1@o2ib"}', values: 0+1x14}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="LndtraceStall",suspect="new"}', value: 1}

  - name: low health
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_health{host="bad",nid="a"}', values: 1000x4 300x9 1000x9}
      - {series: 'lndtrace_ni_health{host="recovers",nid="b"}', values: 1000x4 300 800 1000x17}
      - {series: 'lndtrace_ni_health{host="one-failure",nid="c"}', values: 900x24}
      - {series: 'lndtrace_ni_health{host="drill",nid="d"}', values: 1000x4 300x9 1000x9}
      - {series: 'lndtrace_peer_health{host="c1",peer="1@o2ib"}', values: 1000x4 200x9 1000x9}
      - {series: 'lndtrace_peer_health{host="c1",peer="2@o2ib"}', values: 900x24}
      - {series: 'lndtrace_peer_health{host="drill",peer="3@o2ib"}', values: 1000x4 200x9 1000x9}
      - {series: 'lndtrace_faults_total{host="drill",fault="blackhole"}', values: 0x4 1x30}
      - {series: 'lndtrace_faults_active{host="drill",fault="blackhole"}', values: 0x4 1x7 0x22}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m}
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="LndtraceNIHealthLow",host="bad"}', value: 1}
          - {labels: '{alertname="LndtracePeerHealthLow",suspect="1@o2ib"}', value: 1}
      - {expr: *firing, eval_time: 16m}

  - name: a port that stays down
    interval: 1m
    input_series:
      - {series: 'lndtrace_port_up{host="bad",device="mlx5_0",port="1"}', values: 1x4 0x9 1x9}
      - {series: 'lndtrace_port_up{host="since-boot",device="mlx5_0",port="1"}', values: 0x14 1x9}
      - {series: 'lndtrace_ni_up{host="since-boot",nid="a",device="mlx5_0",port="1"}', values: 1x24}
      - {series: 'lndtrace_port_up{host="uncabled",device="mlx5_0",port="1"}', values: 0x24}
      - {series: 'lndtrace_port_up{host="blip",device="mlx5_0",port="1"}', values: 1x4 0 0 1x17}
      - {series: 'lndtrace_port_up{host="drill",device="mlx5_0",port="1"}', values: 1x4 0x7 1x11}
      - {series: 'lndtrace_faults_total{host="drill",fault="blackhole"}', values: 0x4 1x30}
      - {series: 'lndtrace_faults_active{host="drill",fault="blackhole"}', values: 0x4 1x7 0x22}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="LndtracePortDown",host="bad"}', value: 1}
          - {labels: '{alertname="LndtracePortDown",host="since-boot"}', value: 1}
      - {expr: *firing, eval_time: 16m}

  - name: a router that stops is one alert for all its routes and clients, and one page
    interval: 1m
    input_series:
      - {series: 'lndtrace_ni_up{host="rtr1",nid="1@o2ib"}', values: 1x24}
      - {series: 'lndtrace_events_total{host="c1"}', values: 0x24}
      - {series: 'lndtrace_route_up{host="c1",net="o2ib1",gateway="1@o2ib"}', values: 1x4 0x9 1x9}
      - {series: 'lndtrace_route_up{host="c1",net="tcp",gateway="1@o2ib"}', values: 1x4 0x9 1x9}
      - {series: 'lndtrace_events_total{host="c2"}', values: 0x24}
      - {series: 'lndtrace_route_up{host="c2",net="o2ib1",gateway="1@o2ib"}', values: 1x4 0x9 1x9}
      - {series: 'lndtrace_route_up{host="c2",net="tcp",gateway="1@o2ib"}', values: 1x4 0x9 1x9}
      - {series: 'lndtrace_route_up{host="blip",net="tcp",gateway="2@o2ib"}', values: 1x6 0 1x16}
      - {series: 'lndtrace_route_up{host="drill",net="tcp",gateway="3@o2ib"}', values: 1x4 0x9 1x9}
      - {series: 'lndtrace_faults_total{host="drill",fault="blackhole"}', values: 0x4 1x30}
      - {series: 'lndtrace_faults_active{host="drill",fault="blackhole"}', values: 0x4 1x7 0x22}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="LndtraceRouteDown",suspect="rtr1"}', value: 1}
          - {labels: '{alertname="LndtracePeerFailing",suspect="rtr1"}', value: 1}
      - {expr: *firing, eval_time: 16m}

  - name: router buffers exhausted, in one partition
    interval: 1m
    input_series:
      - {series: 'lndtrace_router_buffers_free{host="bad",size="large",partition="0"}', values: 200x4 -9x9 200x9}
      - {series: 'lndtrace_router_buffers_free{host="bad",size="large",partition="1"}', values: 256x24}
      - {series: 'lndtrace_router_buffers_free{host="burst",size="large",partition="0"}', values: 200x6 -9 200x16}
      - {series: 'lndtrace_router_buffers_free{host="busy",size="large",partition="0"}', values: 1x24}
      - {series: 'lndtrace_router_buffers_free_lowest{host="busy",size="large",partition="0"}', values: -90x24}
      - {series: 'lndtrace_router_buffers_free{host="drill",size="large",partition="0"}', values: 200x4 -9x9 200x9}
      - {series: 'lndtrace_faults_total{host="drill",fault="blackhole"}', values: 0x4 1x30}
      - {series: 'lndtrace_faults_active{host="drill",fault="blackhole"}', values: 0x4 1x7 0x22}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m}
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - {labels: '{alertname="LndtraceRouterBuffersExhausted",host="bad"}', value: 1}
      - {expr: *firing, eval_time: 17m}
