# Scales the crawler on its frontier, and the other stages on their lag. Needs KEDA in the cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaled-objects.yaml]
