apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: sample}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
