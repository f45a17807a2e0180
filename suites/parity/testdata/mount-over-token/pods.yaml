apiVersion: v1
kind: Secret
metadata: {name: words}
stringData: {word: made-up}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  restartPolicy: Never
  volumes: [{name: words, secret: {secretName: words}}]
  containers:
  - name: app
    image: example.invalid/app:1
    volumeMounts: [{name: words, mountPath: /var/run/secrets, readOnly: true}]
