# Writes, with their bodies. Only the audit log shows a write that changes nothing, and who made it.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- level: None
  verbs: [get, list, watch]
- level: None
  users: [system:apiserver]
- level: None
  resources:
  - {group: "", resources: [serviceaccounts/token, pods/exec, pods/attach, pods/portforward]}
  - {group: authentication.k8s.io}
  - {group: authorization.k8s.io}
# Bodies that are secret, huge or mere heartbeats stay out.
- level: Metadata
  resources:
  - {group: "", resources: [secrets, events]}
  - {group: events.k8s.io}
  - {group: coordination.k8s.io}
  - {group: apiextensions.k8s.io}
- level: RequestResponse
  verbs: [create, update, patch, delete, deletecollection]
