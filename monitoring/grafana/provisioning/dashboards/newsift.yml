apiVersion: 1
providers:
  - name: newsift
    type: file
    options:
      path: /etc/grafana/dashboards
