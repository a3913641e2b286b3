apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: newsift
resources:
  - namespace.yaml
  - crawler.yaml
  - extractor.yaml
  - classifier.yaml
  - enricher.yaml
  - review.yaml
labels:
  - pairs: {app.kubernetes.io/name: newsift}
    includeSelectors: true
patches:
  - path: every-pod.patch.yaml
    target: {kind: Deployment}
  - path: every-stage.patch.yaml
    target: {kind: Deployment, name: crawler|extractor|classifier|enricher}
configMapGenerator:
  - name: newsift
    literals:
      - NEWSIFT_KAFKA=kafka:9092
      - NEWSIFT_REDIS=redis://redis:6379
