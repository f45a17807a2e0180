apiVersion: kuberepro/v1alpha1
kind: Scenario
name: secret-generated-name
title: The Secret data source cannot read a Secret whose name was generated
requirement: The data source reads a Secret whose name was generated.
upstream: [https://github.com/hashicorp/terraform-provider-kubernetes/issues/1222]
only: {profile: corpus}
needs: {terraform: "*", provider-kubernetes: "*"}

values: {generated: true}
control:
  values: {generated: false}

steps:
- terraform: {run: apply, name: first, vars: {generated: "${{ values.generated }}"}, mayFailWith: generate_name}
- judge:
    within: 5s
    healthy: terraform('first').ok && object('ConfigMap', 'default/copy').data.word == '42'
    symptoms:
      read-fails: >-
        !terraform('first').ok && terraform('first').errors.exists(e, e.matches('Invalid address to set.*generate_name'))

known:
- {when: {provider-kubernetes: [2.16.0, 2.17.0]}, outcome: reproduced}
- {when: {provider-kubernetes: 2.24.0}, outcome: absent}
