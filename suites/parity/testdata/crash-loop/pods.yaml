apiVersion: v1
kind: Pod
metadata: {name: loops}
spec:
  restartPolicy: Always
  containers: [{name: app, image: "example.invalid/kuberepro/fail:1"}]
