apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: example.invalid/app:1
        # With this argument, the stand-in container of the kind backend answers on port 15021.
        args: [sidecar]
        readinessProbe:
          periodSeconds: 1
          httpGet:
            path: /
            port: ${{ values.port }}
