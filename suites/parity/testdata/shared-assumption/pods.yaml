apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: app
    image: "example.invalid/app:1"
    resources: {limits: {memory: 64Mi}}
    envFrom:
    - configMapRef:
        name: never
        optional: ${{ values.optional }}
