# prometheus --config.file config/prometheus/prometheus.yaml
global:
  scrape_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # One job for a whole deployment: list every controller, and each worker and agent that listens.
  - job_name: fleetprobe
    static_configs:
      - targets: ["127.0.0.1:9467"]
