apiVersion: v1
kind: Pod
metadata: {name: web, labels: {one: old, two: old}}
spec:
  containers: [{name: app, image: "example.invalid/app:1"}]
