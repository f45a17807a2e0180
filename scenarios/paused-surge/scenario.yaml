apiVersion: kuberepro/v1alpha1
kind: Scenario
name: paused-surge
title: More surge on a paused rollout adds pods of the old revision
requirement: Raising maxSurge on a paused rollout does not scale up the old revision.
upstream: [https://github.com/kubernetes/kubernetes/issues/115735]
only: {profile: corpus}
standIns: ["a new revision that never starts, which holds the rollout half way"]

values: {surge: 6}
control:
  values: {surge: 1}

steps:
- apply: deployment.yaml
- require:
    that: four pods are ready
    cel: object('Deployment', 'ferry').status.readyReplicas == 4
- patch:
    kind: Deployment
    name: ferry
    ops:
    - {op: replace, path: "/spec/template/spec/containers[name=app]/image", value: "example.invalid/kuberepro/pending:1"}
- require:
    that: the new revision has one pod
    cel: objects('ReplicaSet').exists(r, r.spec.template.spec.containers[0].image.contains('pending') && r.spec.replicas == 1)
- patch:
    kind: Deployment
    name: ferry
    ops:
    - {op: add, path: /spec/paused, value: true}
- settle: {}
- patch:
    kind: Deployment
    name: ferry
    ops:
    - {op: replace, path: /spec/strategy/rollingUpdate/maxSurge, value: "${{ values.surge }}"}
- judge:
    healthy:
      cel: objects('ReplicaSet').exists(r, r.spec.template.spec.containers[0].image == 'example.invalid/ferry:1' && r.spec.replicas == 4)
      hold: 5s
      say: the old revision keeps its four replicas
    symptoms:
      old-grows:
        cel: objects('ReplicaSet').exists(r, r.spec.template.spec.containers[0].image == 'example.invalid/ferry:1' && r.spec.replicas > 4)
        say: >-
          the old revision grew from 4 replicas to
          ${{ objects('ReplicaSet').filter(r, r.spec.template.spec.containers[0].image == 'example.invalid/ferry:1')[0].spec.replicas }}

known:
- {when: {kubernetes: "1.23.6 || 1.34.3"}, outcome: reproduced}
