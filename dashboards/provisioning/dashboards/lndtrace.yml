# For /etc/grafana/provisioning/dashboards/. Copy the dashboards to the path below.
apiVersion: 1
providers:
  - name: lndtrace
    folder: lndtrace
    type: file
    options:
      path: /var/lib/grafana/dashboards/lndtrace
