# The services with one Kafka broker and one Redis, for trying newsift out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: newsift
resources:
  - ../../base
  - kafka.yaml
  - redis.yaml
  - network-policy.yaml
configMapGenerator:
  - name: newsift
    behavior: merge
    literals:
      # The long name works from KEDA's namespace too.
      - NEWSIFT_KAFKA=kafka.newsift.svc:9092
