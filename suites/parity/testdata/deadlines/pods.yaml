apiVersion: v1
kind: Pod
metadata: {name: runs}
spec:
  activeDeadlineSeconds: 12
  containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: waits}
spec:
  activeDeadlineSeconds: 3
  containers:
  - name: app
    image: "example.invalid/app:1"
    envFrom: [{secretRef: {name: never}}]
