apiVersion: kuberepro/v1alpha1
kind: Scenario
name: missing-configmap
title: "A pod that mounts a missing ConfigMap never starts"
values: {optional: false}
control: {values: {optional: true}}
steps:
- apply: web.yaml
- judge:
    healthy: {cel: "object('Deployment', 'web').status.?readyReplicas.orValue(0) == 1", hold: 1s}
    symptoms:
      never-ready: {cel: "object('Deployment', 'web').status.?readyReplicas.orValue(0) == 0", hold: 15s}
