apiVersion: kuberepro/v1alpha1
kind: Scenario
name: quota-scope-move
title: A pod that gains a deadline stays charged to the quota for pods without one
requirement: A pod is charged to the quota whose scope it is in.
upstream: [https://github.com/kubernetes/kubernetes/issues/124436]
only: {profile: corpus}

values: {firstDeadline: null}
control:
  values: {firstDeadline: 7200}

steps:
- apply: quotas.yaml
- require:
    that: both quotas are counted
    cel: "['bounded', 'unbounded'].all(q, has(object('ResourceQuota', q).status.used))"
- apply: pod.yaml
- require:
    that: the pod runs and is charged to its first scope
    cel: >-
      object('Pod', 'worker').status.phase == 'Running'
      && object('ResourceQuota', values.firstDeadline == null ? 'unbounded' : 'bounded').status.used['count/pods'] == '1'
- settle: {after: 2s}
- patch: {kind: Pod, name: worker, ops: [{op: add, path: /spec/activeDeadlineSeconds, value: 3600}]}
- judge:
    within: 45s
    healthy: >-
      object('ResourceQuota', 'bounded').status.used['count/pods'] == '1'
      && object('ResourceQuota', 'unbounded').status.used['count/pods'] == '0'
    symptoms:
      stale-usage:
        cel: >-
          object('Pod', 'worker').spec.activeDeadlineSeconds == 3600
          && object('ResourceQuota', 'bounded').status.used['count/pods'] == '0'
          && object('ResourceQuota', 'unbounded').status.used['count/pods'] == '1'
        hold: 15s

known:
- {when: {kubernetes: [1.29.4, 1.30.3]}, outcome: reproduced}
- {when: {kubernetes: 1.33.4}, outcome: absent}
