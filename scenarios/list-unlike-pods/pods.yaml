apiVersion: v1
kind: Pod
metadata: {name: one}
spec:
  containers: [{name: app, image: "example.invalid/app:1"}]
  volumes: [{name: a, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: two}
spec:
  containers: [{name: app, image: "example.invalid/app:1"}]
  volumes: ${{ values.volumes }}
