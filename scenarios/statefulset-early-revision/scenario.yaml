apiVersion: kuberepro/v1alpha1
kind: Scenario
name: statefulset-early-revision
title: A StatefulSet records its new revision as current while the new pod is not yet available
requirement: A revision becomes current only when its pods are available.
upstream: [https://github.com/kubernetes/kubernetes/issues/136831]
only: {profile: corpus}

values: {minReady: 20}
control:
  values: {minReady: 0}

steps:
- apply: set.yaml
- require:
    that: the first revision is available
    cel: object('StatefulSet', 'store').status.?availableReplicas.orValue(0) == 1
    within: 90s
- patch: {kind: StatefulSet, name: store, ops: [{op: replace, path: /spec/template/spec/containers/0/image, value: "example.invalid/app:2"}]}
- require:
    that: the pod has been replaced
    cel: exists('Pod', 'store-0') && object('Pod', 'store-0').spec.containers[0].image == 'example.invalid/app:2'
- judge:
    within: 90s
    healthy: >-
      object('StatefulSet', 'store').status.observedGeneration == 2
      && object('StatefulSet', 'store').status.currentRevision == object('StatefulSet', 'store').status.updateRevision
      && object('StatefulSet', 'store').status.?updatedReplicas.orValue(0) == 1
      && object('StatefulSet', 'store').status.?availableReplicas.orValue(0) == 1
    symptoms:
      complete-before-available:
        cel: >-
          object('StatefulSet', 'store').status.observedGeneration == 2
          && object('StatefulSet', 'store').status.currentRevision == object('StatefulSet', 'store').status.updateRevision
          && object('StatefulSet', 'store').status.?readyReplicas.orValue(0) == 1
          && object('StatefulSet', 'store').status.?availableReplicas.orValue(0) == 0
        hold: 3s

known:
- {when: {kubernetes: 1.34.3}, outcome: reproduced}
