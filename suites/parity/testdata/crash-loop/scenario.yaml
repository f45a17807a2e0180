apiVersion: kuberepro/v1alpha1
kind: Scenario
name: crash-loop
title: A container that keeps failing is never in CrashLoopBackOff
steps:
- apply: pods.yaml
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'loops').status,
          s.containerStatuses[0].state.waiting.reason == 'CrashLoopBackOff' && !s.containerStatuses[0].ready
          && s.containerStatuses[0].state.waiting.message.startsWith(s.containerStatuses[0].restartCount == 1 ? 'back-off 10s' : 'back-off 20s'))
    symptoms:
      no-back-off:
        hold: 90s
        cel: >-
          object('Pod', 'loops').status.containerStatuses[0].restartCount > 4
