apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  restartPolicy: Always
  containers: [{name: app, image: "example.invalid/app:1"}]
