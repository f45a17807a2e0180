apiVersion: v1
kind: Service
metadata: {name: alias}
spec:
  type: ExternalName
  externalName: db.example.invalid
  selector: ${{ values.selector }}
---
apiVersion: v1
kind: Service
metadata: {name: ordinary}
spec:
  selector: {role: backend}
  ports: [{port: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: backend, labels: {role: backend}}
spec:
  containers: [{name: app, image: "example.invalid/app:1", ports: [{containerPort: 8080}]}]
