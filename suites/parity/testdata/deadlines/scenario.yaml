apiVersion: kuberepro/v1alpha1
kind: Scenario
name: deadlines
title: A deadline spares a pod that has not started
steps:
- apply: pods.yaml
- require:
    that: a running pod is stopped
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'runs').status,
        s.phase == 'Failed' && s.reason == 'DeadlineExceeded' && has(s.containerStatuses[0].state.terminated)
        && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False'))
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'waits').status,
          s.phase == 'Failed' && s.reason == 'DeadlineExceeded' && s.containerStatuses[0].state.terminated.exitCode == 137)
    symptoms:
      spared:
        hold: 90s
        cel: >-
          object('Pod', 'waits').status.phase == 'Pending'
