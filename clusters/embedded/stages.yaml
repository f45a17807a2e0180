# What the simulated node does in place of a kubelet, a volume provisioner and a load balancer. The status of pods is in internal/podlife.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
    - {key: '.status.conditions[]? | select(.type == "Ready") | .status', operator: NotIn, values: ["True"]}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        conditions:
        - {type: Ready, status: "True", reason: Simulated, lastHeartbeatTime: "{{ Now }}", lastTransitionTime: "{{ Now }}"}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-stop}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: Exists}
    - {key: '.metadata.deletionGracePeriodSeconds | tostring', operator: NotIn, values: ["0"]}
  steps:
  - delete: true
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: volume-provision}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
  selector:
    matchAnnotations: {volume.kubernetes.io/storage-provisioner: kuberepro/simulated}
    matchExpressions:
    - {key: .spec.volumeName, operator: DoesNotExist}
  steps:
  # The real controller manager binds the claim to this volume.
  - apply:
      template: |
        apiVersion: v1
        kind: PersistentVolume
        metadata:
          name: "simulated-{{ .metadata.uid }}"
          annotations: {pv.kubernetes.io/provisioned-by: kuberepro/simulated}
        spec:
          persistentVolumeReclaimPolicy: {{ ReclaimPolicy .spec.storageClassName }}
          storageClassName: {{ Quote .spec.storageClassName }}
          accessModes: {{ toJson .spec.accessModes }}
          volumeMode: {{ Quote .spec.volumeMode }}
          capacity: {storage: {{ Quote .spec.resources.requests.storage }}}
          claimRef: {namespace: {{ Quote .metadata.namespace }}, name: {{ Quote .metadata.name }}, uid: {{ Quote .metadata.uid }}}
          csi: {driver: simulated.kuberepro, volumeHandle: {{ Quote .metadata.uid }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: volume-delete}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolume}
  selector:
    matchAnnotations: {pv.kubernetes.io/provisioned-by: kuberepro/simulated}
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Released]}
    - {key: .spec.persistentVolumeReclaimPolicy, operator: In, values: [Delete]}
  steps:
  - delete: true
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: volume-grow}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
  selector:
    matchAnnotations: {volume.kubernetes.io/storage-provisioner: kuberepro/simulated}
    matchExpressions:
    - {key: '.status.phase == "Bound" and .status.capacity.storage != .spec.resources.requests.storage | tostring', operator: In, values: ["true"]}
    - {key: '.spec.volumeName == "simulated-" + .metadata.uid | tostring', operator: In, values: ["true"]}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        capacity: {storage: {{ Quote .spec.resources.requests.storage }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: load-balancer-address}
spec:
  resourceRef: {apiGroup: v1, kind: Service}
  selector:
    matchExpressions:
    - {key: .spec.type, operator: In, values: [LoadBalancer]}
    - {key: .status.loadBalancer.ingress, operator: DoesNotExist}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        loadBalancer:
          ingress: [{ip: "{{ .spec.clusterIP | replace "127.96." "127.97." }}"}]
