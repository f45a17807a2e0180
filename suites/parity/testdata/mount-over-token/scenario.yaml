apiVersion: kuberepro/v1alpha1
kind: Scenario
name: mount-over-token
title: A Secret that is mounted above the token's folder keeps its container from starting
steps:
- apply: pods.yaml
- judge:
    healthy: {cel: "object('Pod', 'web').status.containerStatuses[0].ready", hold: 1s}
    symptoms:
      start-error: object('Pod', 'web').status.containerStatuses[0].state.terminated.reason == 'StartError'
