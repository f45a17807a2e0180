apiVersion: v1
kind: Pod
metadata: {name: never}
spec:
  restartPolicy: Never
  containers: [{name: app, image: "example.invalid/kuberepro/fail:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: done}
spec:
  restartPolicy: OnFailure
  containers: [{name: app, image: "example.invalid/kuberepro/succeed:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: always}
spec:
  restartPolicy: Always
  containers: [{name: app, image: "example.invalid/kuberepro/succeed:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: loops}
spec:
  restartPolicy: OnFailure
  containers: [{name: app, image: "example.invalid/kuberepro/fail:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: half}
spec:
  restartPolicy: Never
  containers: [{name: b, image: "example.invalid/kuberepro/fail:1"}, {name: a, image: "example.invalid/app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: unpulled}
spec:
  containers: [{name: a, image: "example.invalid/app:1"}, {name: b, image: "example.invalid/kuberepro/pending:1"}]
