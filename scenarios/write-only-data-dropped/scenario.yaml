apiVersion: kuberepro/v1alpha1
kind: Scenario
name: write-only-data-dropped
title: A Secret with data_wo and no revision is created empty, without an error
requirement: The data of a Secret is written, or the apply fails.
upstream: [https://github.com/hashicorp/terraform-provider-kubernetes/issues/2833]
only: {profile: corpus}
needs: {terraform: ">=1.11.0", provider-kubernetes: "*"}

values: {withRevision: false}
control:
  values: {withRevision: true}

steps:
- terraform: {run: apply, name: first, vars: {with_revision: "${{ values.withRevision }}"}}
- judge:
    within: 5s
    healthy: object('Secret', 'default/login').?data.?word.orValue('') == 'NDI='
    symptoms:
      empty: terraform('first').ok && size(object('Secret', 'default/login').?data.orValue({})) == 0

known:
- {when: {provider-kubernetes: 3.0.1}, outcome: reproduced}
