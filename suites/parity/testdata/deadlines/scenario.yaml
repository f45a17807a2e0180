apiVersion: kuberepro/v1alpha1
kind: Scenario
name: deadlines
title: A deadline spares a pod that has not started
steps:
- apply: pods.yaml
- require:
    that: a running pod is stopped
    within: 60s
    cel: >-
      cel.bind(s, object('Pod', 'runs').status,
        s.phase == 'Failed' && s.reason == 'DeadlineExceeded' && s.containerStatuses[0].state.terminated.exitCode == 0
        && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False'))
- judge:
    within: 90s
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'waits').status,
          s.phase == 'Failed' && s.reason == 'DeadlineExceeded')
    symptoms:
      spared:
        hold: 45s
        cel: >-
          object('Pod', 'waits').status.phase == 'Pending'
