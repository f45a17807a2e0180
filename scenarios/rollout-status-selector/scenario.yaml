apiVersion: kuberepro/v1alpha1
kind: Scenario
name: rollout-status-selector
title: kubectl rollout status times out on a finished Deployment that is picked by label
requirement: kubectl rollout status works with a selector.
upstream: [https://github.com/kubernetes/kubectl/issues/1223]
only: {profile: corpus}

values: {target: --selector=tier=front}
control:
  values: {target: shop}

steps:
- apply: deployment.yaml
- require: {that: the rollout is over, cel: "object('Deployment', 'shop').status.?availableReplicas.orValue(0) == 1"}
- kubectl: {args: [rollout, status, deployment, "${{ values.target }}", --timeout=10s], name: status, mayFail: true}
- judge:
    within: 5s
    healthy: command('status').ok && command('status').stdout.contains('"shop" successfully rolled out')
    symptoms:
      timed-out: command('status').stderr.contains('timed out waiting for the condition')

known:
- {when: {kubectl: 1.24.3}, outcome: reproduced}
- {when: {kubectl: 1.29.4}, outcome: absent}
