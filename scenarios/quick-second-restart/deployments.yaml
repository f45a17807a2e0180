apiVersion: apps/v1
kind: Deployment
metadata: {name: oak}
spec:
  selector: {matchLabels: {app: oak}}
  template:
    metadata: {labels: {app: oak}}
    spec:
      containers: [{name: app, image: "example.invalid/tree:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: elm}
spec:
  selector: {matchLabels: {app: elm}}
  template:
    metadata: {labels: {app: elm}}
    spec:
      containers: [{name: app, image: "example.invalid/tree:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ash}
spec:
  selector: {matchLabels: {app: ash}}
  template:
    metadata: {labels: {app: ash}}
    spec:
      containers: [{name: app, image: "example.invalid/tree:1"}]
