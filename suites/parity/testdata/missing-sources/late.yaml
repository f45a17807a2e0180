apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {early: "1", late: "2"}
---
apiVersion: v1
kind: Secret
metadata: {name: late}
stringData: {word: made-up}
