apiVersion: v1
kind: Namespace
metadata:
  name: newsift
  labels:
    pod-security.kubernetes.io/enforce: restricted
