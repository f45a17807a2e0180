apiVersion: kuberepro/v1alpha1
kind: Scenario
name: refused-eviction
title: minAvailable 51% of two pods blocks every eviction
values: {min: "51%"}
control: {values: {min: "50%"}}
steps:
- apply: objects.yaml
- require: {that: the budget sees both pods, cel: "object('PodDisruptionBudget', 'web').status.currentHealthy == 2"}
- evict: {selector: app=web, mayBeRefused: true}
- judge:
    healthy:
      cel: object('Deployment', 'web').status.?readyReplicas.orValue(0) == 2 && !rejected('Pod').exists(w, w.subresource == 'eviction')
      hold: 1s
      say: "refused writes to pods: ${{ size(rejected('Pod')) }}"
    symptoms:
      blocked:
        cel: rejected('Pod').exists(w, w.subresource == 'eviction')
        say: "codes: ${{ rejected('Pod').map(w, string(w.code) + ' ' + w.message) }}"
