apiVersion: v1
kind: Pod
metadata: {name: worker}
spec:
  activeDeadlineSeconds: ${{ values.firstDeadline }}
  containers: [{name: app, image: "example.invalid/app:1"}]
