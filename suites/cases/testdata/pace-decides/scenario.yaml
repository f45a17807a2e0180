apiVersion: kuberepro/v1alpha1
kind: Scenario
name: pace-decides
title: "A Deployment with minReadySeconds 3 never becomes available"
# The control passes through the symptom too, for about as long as its hold.
values: {seconds: 3}
control: {values: {seconds: 0}}
steps:
- apply: web.yaml
- judge:
    healthy: object('Deployment', 'web').status.?availableReplicas.orValue(0) == 2
    symptoms:
      never-available: {cel: "object('Deployment', 'web').status.?availableReplicas.orValue(0) < 2", hold: 3s}
