apiVersion: kuberepro/v1alpha1
kind: Scenario
name: late-symptom
title: A rival comes up after the Deployment is available
# healthy has no hold, and the variant gets there sooner than its control.
values: {web: 0, rival: 3}
control: {values: {web: 10, rival: 500}}
steps:
- apply: objects.yaml
- judge:
    healthy: has(object('Deployment', 'web').status.availableReplicas) && !has(object('Deployment', 'rival').status.availableReplicas)
    symptoms:
      rival: has(object('Deployment', 'rival').status.availableReplicas)
