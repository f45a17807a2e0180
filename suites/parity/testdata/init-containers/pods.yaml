apiVersion: v1
kind: Pod
metadata: {name: starts}
spec:
  initContainers: [{name: z, image: "example.invalid/kuberepro/succeed:1"}, {name: a, image: "example.invalid/kuberepro/succeed:1"}]
  containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: fails}
spec:
  restartPolicy: Never
  initContainers: [{name: a, image: "example.invalid/kuberepro/fail:1"}]
  containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: loops}
spec:
  initContainers: [{name: a, image: "example.invalid/kuberepro/fail:1"}, {name: b, image: "example.invalid/kuberepro/succeed:1"}]
  containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: idles}
spec:
  initContainers: [{name: a, image: "example.invalid/app:1"}]
  containers: [{name: app, image: "example.invalid/app:1"}]
