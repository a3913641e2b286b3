# Every replica reports the size of the whole frontier, so KEDA may ask any.
apiVersion: v1
kind: Service
metadata: {name: crawler, namespace: newsift}
spec:
  selector: {app.kubernetes.io/component: crawler}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
# A stage can use one replica for each partition, of which there are 6 by default.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: crawler, namespace: newsift}
spec:
  scaleTargetRef: {name: crawler}
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    # The crawler empties its topic into the frontier at once, so its lag says nothing.
    - type: metrics-api
      metadata:
        url: http://crawler.newsift.svc:8000/metrics?name[]=newsift_frontier_urls
        format: prometheus
        valueLocation: newsift_frontier_urls
        targetValue: "5000"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: extractor, namespace: newsift}
spec:
  scaleTargetRef: {name: extractor}
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: NEWSIFT_KAFKA
        consumerGroup: newsift.extractor
        topic: newsift.pages
        lagThreshold: "50"
        offsetResetPolicy: earliest
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: classifier, namespace: newsift}
spec:
  scaleTargetRef: {name: classifier}
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: NEWSIFT_KAFKA
        consumerGroup: newsift.classifier
        topic: newsift.articles
        lagThreshold: "50"
        offsetResetPolicy: earliest
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: enricher, namespace: newsift}
spec:
  scaleTargetRef: {name: enricher}
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: NEWSIFT_KAFKA
        consumerGroup: newsift.enricher
        topic: newsift.relevant
        lagThreshold: "50"
        offsetResetPolicy: earliest
