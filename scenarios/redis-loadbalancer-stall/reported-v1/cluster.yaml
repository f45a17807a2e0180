# The settings of the report, on the redis add-on.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata: {name: demo}
spec:
  clusterDef: redis
  topology: replication
  terminationPolicy: Delete
  componentSpecs:
  - name: redis
    replicas: 2
    disableExporter: true
    resources:
      requests: {cpu: "${{ values.cpu }}", memory: 512Mi}
      limits: {cpu: 500m, memory: 512Mi}
    volumeClaimTemplates:
    - name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
    services: "${{ values.overridden ? [{'name': 'redis', 'serviceType': values.serviceType, 'annotations': values.annotations}] : [] }}"
  - name: redis-sentinel
    replicas: 3
    resources:
      requests: {cpu: "${{ values.cpu }}", memory: 512Mi}
      limits: {cpu: 500m, memory: 512Mi}
    volumeClaimTemplates:
    - name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
    services: "${{ values.overridden ? [{'name': 'redis-sentinel', 'serviceType': values.serviceType, 'annotations': values.annotations}] : [] }}"
