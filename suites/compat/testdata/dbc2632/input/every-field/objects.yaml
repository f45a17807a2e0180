apiVersion: v1
kind: ConfigMap
metadata:
  name: demo
  labels: ${{ values.labels }}
data:
  text: ${{ values.replicas }} replicas in ${{ cell.namespace }}, and ${{ '${{' }}
