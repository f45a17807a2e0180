apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  minReadySeconds: ${{ values.web }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "example.invalid/app:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rival}
spec:
  minReadySeconds: ${{ values.rival }}
  selector: {matchLabels: {app: rival}}
  template:
    metadata: {labels: {app: rival}}
    spec:
      containers: [{name: app, image: "example.invalid/app:1"}]
