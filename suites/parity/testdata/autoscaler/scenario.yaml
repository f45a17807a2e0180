apiVersion: kuberepro/v1alpha1
kind: Scenario
name: autoscaler
title: "An HPA never scales an idle Deployment down"
values: {min: 1}
control: {values: {min: 3}}
steps:
- apply: objects.yaml
- judge:
    within: 2m
    healthy: object('Deployment', 'web').spec.replicas == values.min
    symptoms:
      no-scale-down: {cel: "object('Deployment', 'web').spec.replicas > values.min", hold: 20s}
