# A Prometheus configuration to copy from. LndtraceExporterDown relies on the job's name.
global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: lndtrace
    static_configs:
      - targets: ["127.0.0.1:9987"]
      # For a drill, move its nodes here, and run their exporters with --interval 250ms.
      - targets: []
        labels: {__scrape_interval__: 1s, __scrape_timeout__: 1s}
