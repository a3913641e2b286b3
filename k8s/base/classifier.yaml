apiVersion: apps/v1
kind: Deployment
metadata:
  name: classifier
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: classifier}
  template:
    metadata:
      labels: {app.kubernetes.io/component: classifier}
    spec:
      containers:
        - name: newsift
          args: [serve, classifier, --port, "8000"]
          # Measured; see docs/deployment.md.
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: classifier
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: classifier}
