global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: newsift
    # Compose answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [crawler, extractor, classifier, enricher]
        type: A
        port: 8000
        refresh_interval: 10s
