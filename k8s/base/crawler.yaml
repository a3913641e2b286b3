apiVersion: apps/v1
kind: Deployment
metadata:
  name: crawler
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: crawler}
  template:
    metadata:
      labels: {app.kubernetes.io/component: crawler}
    spec:
      containers:
        - name: newsift
          args: [serve, crawler, --port, "8000"]
          # Measured; see docs/deployment.md.
          resources:
            requests: {cpu: 300m, memory: 128Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: crawler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: crawler}
