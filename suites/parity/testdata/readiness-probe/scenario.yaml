apiVersion: kuberepro/v1alpha1
kind: Scenario
name: readiness-probe
title: "A pod whose readiness probe asks the wrong port is never ready"
values: {port: 8081}
control: {values: {port: 15021}}
steps:
- apply: web.yaml
- judge:
    healthy: {cel: "object('Deployment', 'web').status.?readyReplicas.orValue(0) == 1", hold: 1s}
    symptoms:
      never-ready: {cel: "object('Deployment', 'web').status.?readyReplicas.orValue(0) == 0", hold: 15s}
