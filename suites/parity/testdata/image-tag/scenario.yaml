apiVersion: kuberepro/v1alpha1
kind: Scenario
name: image-tag
title: "A pod with a tag that does not exist is never ready"
values: {image: "nginx:no-such-tag"}
control: {values: {image: "example.invalid/app:1"}}
steps:
- apply: web.yaml
- judge:
    healthy: {cel: "object('Deployment', 'web').status.?readyReplicas.orValue(0) == 1", hold: 1s}
    symptoms:
      never-ready: {cel: "object('Deployment', 'web').status.?readyReplicas.orValue(0) == 0", hold: 15s}
