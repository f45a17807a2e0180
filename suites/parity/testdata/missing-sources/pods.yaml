apiVersion: v1
kind: Pod
metadata: {name: env-from}
spec:
  containers:
  - name: app
    image: "example.invalid/app:1"
    envFrom: [{secretRef: {name: late}}]
---
apiVersion: v1
kind: Pod
metadata: {name: env-key}
spec:
  containers:
  - name: app
    image: "example.invalid/app:1"
    env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: late}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: volume-key}
spec:
  volumes:
  - name: v
    configMap: {name: settings, items: [{key: late, path: late}]}
  containers:
  - name: app
    image: "example.invalid/app:1"
    volumeMounts: [{name: v, mountPath: /v}]
---
apiVersion: v1
kind: Pod
metadata: {name: projected}
spec:
  volumes:
  - name: v
    projected: {sources: [{configMap: {name: settings}}, {secret: {name: late}}]}
  containers:
  - name: app
    image: "example.invalid/app:1"
    volumeMounts: [{name: v, mountPath: /v}]
---
apiVersion: v1
kind: Pod
metadata: {name: optional}
spec:
  volumes:
  - name: v
    secret: {secretName: never, optional: true}
  containers:
  - name: app
    image: "example.invalid/app:1"
    volumeMounts: [{name: v, mountPath: /v}]
    env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: never, optional: true}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: unmounted}
spec:
  volumes: [{name: v, configMap: {name: never}}]
  containers: [{name: app, image: "example.invalid/app:1"}]
