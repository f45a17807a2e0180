apiVersion: kuberepro/v1alpha1
kind: Scenario
name: near-misses
title: A pod is given a limit and a note that it did not ask for
values: {cpu: "0.5", note: added, asked: cpu}
variants:
  quantity: {}
  label: {shared: {asked: note}}
control:
  values: {cpu: "2", note: none}
steps:
- apply: objects.yaml
- judge:
    within: 10s
    healthy: >-
      exists('Pod', 'web') && object('Pod', 'web').metadata.?labels.?note.orValue('none') == 'none'
    symptoms:
      limited: values.asked == 'cpu' && object('Pod', 'web').spec.containers[0].resources.limits.cpu == '0.5'
      noted: values.asked == 'note' && object('Pod', 'web').metadata.?labels.?note.orValue('none') == 'added'
simulate:
  assume: [{container: web, fields: [resources.limits], that: the limit does not keep the pod from starting}]
