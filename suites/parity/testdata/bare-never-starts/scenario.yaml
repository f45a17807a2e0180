apiVersion: kuberepro/v1alpha1
kind: Scenario
name: bare-never-starts
title: A container that must not run as root, and is told to, never starts
steps:
- apply: web.yaml
- judge:
    healthy: object('Deployment', 'web').status.?readyReplicas.orValue(0) == 1
    symptoms:
      refused: objects('Pod').exists(p, p.status.containerStatuses[0].state.waiting.reason == 'CreateContainerConfigError')
