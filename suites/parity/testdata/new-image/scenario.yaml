apiVersion: kuberepro/v1alpha1
kind: Scenario
name: new-image
title: A new image does not restart its container
steps:
- apply: pods.yaml
- require:
    that: the pod runs
    within: 2m
    cel: >-
      object('Pod', 'web').status.phase == 'Running'
- patch: {kind: Pod, name: web, ops: [{op: replace, path: /spec/containers/0/image, value: "example.invalid/app:2"}]}
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'web').status,
          s.containerStatuses[0].image == 'example.invalid/app:2' && s.containerStatuses[0].restartCount == 1 && s.containerStatuses[0].ready
          && s.containerStatuses[0].lastState.terminated.exitCode == 0)
    symptoms:
      old-image:
        hold: 90s
        cel: >-
          object('Pod', 'web').status.containerStatuses[0].restartCount == 0
