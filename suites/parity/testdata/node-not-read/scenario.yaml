apiVersion: kuberepro/v1alpha1
kind: Scenario
name: node-not-read
title: A Deployment with a real image loses its replicas
steps:
- apply: web.yaml
- patch: {kind: Deployment, name: web, ops: [{op: replace, path: /spec/replicas, value: 2}]}
- judge:
    healthy: {cel: "object('Deployment', 'web').spec.replicas == 2", hold: 3s}
    symptoms:
      reset: object('Deployment', 'web').spec.replicas == 1
