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
          # Measured; see docs/deployment.md.
          resources:
            requests: {cpu: 900m, memory: 576Mi}
            limits: {memory: 1536Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: enricher
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: enricher}
