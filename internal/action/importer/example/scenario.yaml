apiVersion: kuberepro/v1alpha1
kind: Scenario
name: my-bug
title: A Deployment that asks for another system never gets a pod running
needs: {kubernetes: ">=1.25"}

# The trigger goes under values, and the control takes it out.
values: {system: windows}
control:
  values: {system: linux}

steps:
- apply: objects.yaml
- require:
    that: the Deployment has a pod
    cel: size(objects('Pod')) == 1
# A verdict needs evidence on both sides.
- judge:
    healthy: object('Deployment', 'web').status.readyReplicas == 1
    symptoms:
      unscheduled:
        cel: objects('Pod').exists(pod, pod.status.conditions.exists(c, c.?reason.orValue('') == 'Unschedulable'))
        hold: 2s
        say: "the scheduler says: ${{ objects('Pod')[0].status.conditions[0].message }}"

known:
- {outcome: reproduced}
