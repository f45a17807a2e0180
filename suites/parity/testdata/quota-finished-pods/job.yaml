apiVersion: batch/v1
kind: Job
metadata:
  name: work
spec:
  completions: 2
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.invalid/app:1
        # With this argument, the stand-in container of the kind backend exits with 0.
        args: [istio-iptables]
