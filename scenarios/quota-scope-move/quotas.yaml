apiVersion: v1
kind: ResourceQuota
metadata: {name: bounded}
spec: {hard: {count/pods: "3"}, scopes: [Terminating]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: unbounded}
spec: {hard: {count/pods: "3"}, scopes: [NotTerminating]}
