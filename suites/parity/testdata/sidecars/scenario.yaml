apiVersion: kuberepro/v1alpha1
kind: Scenario
name: sidecars
title: A sidecar keeps a finished pod running
needs: {kubernetes: ">=1.29"}
steps:
- apply: pods.yaml
- require:
    that: a sidecar runs beside the application
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'serves').status,
        has(s.initContainerStatuses[0].state.running) && s.initContainerStatuses[0].started && s.conditions.exists(c, c.type == 'Ready' && c.status == 'True'))
- require:
    that: a sidecar is restarted even under Never
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'loops').status,
        s.phase != 'Failed' && s.initContainerStatuses[0].restartCount > 0 && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False'))
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'ends').status,
          s.phase == 'Succeeded' && s.initContainerStatuses[0].state.terminated.exitCode == 0)
    symptoms:
      held:
        hold: 90s
        cel: >-
          object('Pod', 'ends').status.phase == 'Running'
