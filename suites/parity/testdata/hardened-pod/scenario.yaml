apiVersion: kuberepro/v1alpha1
kind: Scenario
name: hardened-pod
title: A pod with a restricted security context does not start
steps:
- apply: pods.yaml
- judge:
    healthy: {cel: "object('Pod', 'web').status.containerStatuses[0].ready", hold: 2s}
    symptoms:
      refused: object('Pod', 'web').status.containerStatuses[0].state.waiting.reason != 'ContainerCreating'
