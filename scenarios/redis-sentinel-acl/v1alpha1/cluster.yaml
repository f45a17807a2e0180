apiVersion: apps.kubeblocks.io/v1alpha1
kind: Cluster
metadata: {name: demo}
spec:
  terminationPolicy: Delete
  componentSpecs:
  - name: redis-sentinel
    componentDef: redis-sentinel-7
    replicas: 1
    volumeClaimTemplates:
    - {name: data, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
