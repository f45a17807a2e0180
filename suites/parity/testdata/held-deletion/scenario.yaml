apiVersion: kuberepro/v1alpha1
kind: Scenario
name: held-deletion
title: A deleted pod that a finalizer holds keeps running
steps:
- apply: pods.yaml
- require:
    that: the pod runs
    within: 2m
    cel: >-
      object('Pod', 'web').status.phase == 'Running'
- patch: {kind: Pod, name: web, ops: [{op: add, path: /metadata/finalizers, value: [example.com/hold]}]}
- kubectl: {args: [delete, pod, web, --wait=false]}
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'web').status,
          s.phase == 'Succeeded' && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False'))
    symptoms:
      runs-on:
        hold: 90s
        cel: >-
          object('Pod', 'web').status.phase == 'Running'
