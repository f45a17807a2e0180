apiVersion: kuberepro/v1alpha1
kind: Scenario
name: shared-assumption
title: A pod with a limit waits for its ConfigMap
values: {optional: false}
control: {values: {optional: true}}
steps:
- apply: pods.yaml
- judge:
    healthy: object('Pod', 'web').status.phase == 'Running'
    symptoms:
      waits: "object('Pod', 'web').status.containerStatuses[0].state.waiting.reason == 'CreateContainerConfigError'"
