apiVersion: v1
kind: Pod
metadata: {name: serves}
spec:
  initContainers: [{name: side, image: "example.invalid/app:1", restartPolicy: Always}]
  containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: loops}
spec:
  restartPolicy: Never
  initContainers: [{name: side, image: "example.invalid/kuberepro/fail:1", restartPolicy: Always}]
  containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: ends}
spec:
  initContainers: [{name: side, image: "example.invalid/app:1", restartPolicy: Always}]
  restartPolicy: Never
  containers: [{name: app, image: "example.invalid/kuberepro/succeed:1"}]
