apiVersion: 1
providers:
  - name: Newsweave
    type: file
    options:
      path: /etc/grafana/dashboards
