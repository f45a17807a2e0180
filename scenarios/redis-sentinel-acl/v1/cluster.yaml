apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata: {name: demo}
spec:
  clusterDef: redis
  topology: replication
  terminationPolicy: Delete
  componentSpecs:
  - name: redis
    replicas: 1
    disableExporter: true
    volumeClaimTemplates: &volumes
    - {name: data, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - name: redis-sentinel
    replicas: 1
    volumeClaimTemplates: *volumes
