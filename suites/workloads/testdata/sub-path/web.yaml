apiVersion: v1
kind: ConfigMap
metadata: {name: pages}
data: {index.html: old}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {word: walnut-ferry-7391}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  initContainers:
  - name: greet
    image: registry.invalid/busybox:1
    command: [busybox, echo, "hello, $(WORD)"]
    env: [{name: WORD, valueFrom: {secretKeyRef: {name: login, key: word}}}]
  containers:
  - name: httpd
    image: registry.invalid/busybox:1
    command: [busybox, httpd, -f, -v, -h, /www]
    volumeMounts:
    - {name: pages, mountPath: /pages}
    - ${{ values.mount }}
  volumes: [{name: pages, configMap: {name: pages}}]
---
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  containers: [{name: client, image: "registry.invalid/busybox:1", command: [busybox, sleep, "3600"]}]
