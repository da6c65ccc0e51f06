# For /etc/grafana/provisioning/datasources/, unless Grafana has a Prometheus data source already.
apiVersion: 1
datasources:
  - name: lndtrace-prometheus
    uid: lndtrace-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 15s # Prometheus's scrape_interval, from which rates get their window
