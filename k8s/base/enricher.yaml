apiVersion: apps/v1
kind: Deployment
metadata:
  name: enricher
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: enricher}
  template:
    metadata:
      labels: {app.kubernetes.io/component: enricher}
    spec:
      containers:
        - name: newsift
          args: [serve, enricher, --port, "8000"]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: enricher
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: enricher}
