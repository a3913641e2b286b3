apiVersion: apps/v1
kind: Deployment
metadata:
  name: review
spec:
  # One process owns the corrections.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: review}
  template:
    metadata:
      labels: {app.kubernetes.io/component: review}
    spec:
      containers:
        - name: newsift
          args: [review, --review-host, 0.0.0.0, --port, "8080"]
          env:
            - name: NEWSIFT_REVIEW_TOKEN
              valueFrom:
                secretKeyRef: {name: newsift-review, key: token}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: review}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: review
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: review
spec:
  selector: {app.kubernetes.io/component: review}
  ports:
    - {name: http, port: 8080, targetPort: http}
