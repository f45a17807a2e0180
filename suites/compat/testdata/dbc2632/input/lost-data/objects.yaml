apiVersion: v1
kind: ConfigMap
metadata: {name: demo}
data: "${{ {values.key: 'value'} }}"
---
apiVersion: v1
kind: Secret
metadata: {name: demo}
stringData: {phrase: made-up-for-this-sample}
---
apiVersion: v1
kind: Pod
metadata: {name: demo}
spec:
  containers: [{name: app, image: "example.invalid/app:1"}]
