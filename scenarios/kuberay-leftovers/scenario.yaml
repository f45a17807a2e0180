apiVersion: kuberepro/v1alpha1
kind: Scenario
name: kuberay-leftovers
title: KubeRay keeps the Ingress, or the autoscaler's RoleBinding, after it is switched off
requirement: What a switch of a RayCluster has made is removed when it is switched off.
only: {profile: corpus}
needs: {kuberay: "*"}
# KubeRay gives the containers commands that a placeholder image does not hold.
backends: embedded

values: {ingress: false, autoscaler: false}
variants:
  ingress: {values: {ingress: true}}
  autoscaler:
    values: {autoscaler: true}
    simulate:
      assume:
      - {container: ray, fields: [args, env, volumeMounts, pod.serviceAccountName], that: Ray's head starts with its autoscaler as it does without}
      - {container: autoscaler, that: Ray's autoscaler starts and stays up}
control: {}

steps:
- apply: raycluster.yaml
- require:
    that: the RayCluster is ready, with what was switched on
    cel: >-
      object('RayCluster', 'demo').status.state == 'ready'
      && exists('Ingress', 'demo-head-ingress') == values.ingress && exists('RoleBinding', 'demo') == values.autoscaler
- patch:
    kind: RayCluster
    name: demo
    ops:
    - {op: replace, path: /spec/headGroupSpec/enableIngress, value: false}
    - {op: replace, path: /spec/enableInTreeAutoscaling, value: false}
- judge:
    healthy: object('RayCluster', 'demo').status.state == 'ready' && !exists('Ingress', 'demo-head-ingress') && !exists('RoleBinding', 'demo')
    symptoms:
      stays:
        cel: exists('Ingress', 'demo-head-ingress') || exists('RoleBinding', 'demo')
        hold: 15s
        say: "the ${{ values.ingress ? 'Ingress' : 'RoleBinding' }} is still there"

known:
- {when: {kuberay: 1.5.0}, outcome: reproduced}
