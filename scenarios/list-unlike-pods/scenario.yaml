apiVersion: kuberepro/v1alpha1
kind: Scenario
name: list-unlike-pods
title: The provider panics when kubernetes_resources lists pods of different shapes
requirement: The data source lists objects of different shapes.
upstream: [https://github.com/hashicorp/terraform-provider-kubernetes/issues/2365]
only: {profile: corpus}
needs: {terraform: "*", provider-kubernetes: "*"}

values:
  volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]
control:
  values:
    volumes: [{name: a, emptyDir: {}}]

steps:
- apply: pods.yaml
- require: {that: both pods run, cel: "['one', 'two'].all(p, object('Pod', p).status.phase == 'Running')"}
- terraform: {run: apply, name: read, mayFailWith: "^panic: "}
- judge:
    within: 5s
    healthy: terraform('read').ok && object('ConfigMap', 'default/seen').data.pods == 'one,two'
    symptoms:
      provider-panics: >-
        terraform('read').errors.exists(e, e.startsWith('panic: runtime error: index out of range'))

known:
- {when: {provider-kubernetes: 2.24.0}, outcome: reproduced}
- {when: {provider-kubernetes: 2.38.0}, outcome: absent}
