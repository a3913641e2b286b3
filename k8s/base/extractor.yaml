apiVersion: apps/v1
kind: Deployment
metadata:
  name: extractor
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: extractor}
  template:
    metadata:
      labels: {app.kubernetes.io/component: extractor}
    spec:
      containers:
        - name: newsift
          args: [serve, extractor, --port, "8000"]
          # Measured; see docs/deployment.md.
          resources:
            requests: {cpu: 450m, memory: 448Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: extractor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: extractor}
