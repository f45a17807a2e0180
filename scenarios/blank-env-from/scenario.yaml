apiVersion: kuberepro/v1alpha1
kind: Scenario
name: blank-env-from
title: The provider panics on a container with a blank env_from block
requirement: A blank env_from block is applied or refused, and does not crash the provider.
upstream: [https://github.com/hashicorp/terraform-provider-kubernetes/issues/2294]
only: {profile: corpus}
needs: {terraform: ">=1.0", provider-kubernetes: ">=2.7"}

values: {blanks: 1}
control:
  values: {blanks: 0}

terraform:
  vars: {blanks: "${{ values.blanks }}"}

steps:
- terraform: {run: apply, name: create, mayFailWith: "^panic: |envFrom"}
- judge:
    within: 5s
    healthy:
      cel: terraform('create').ok || terraform('create').errors.exists(e, e.contains('envFrom'))
      say: "${{ terraform('create').ok ? 'the apply succeeded' : 'the blank envFrom was refused' }}"
    symptoms:
      panic:
        cel: "terraform('create').errors.exists(e, e.startsWith('panic: interface conversion'))"
        say: "the provider crashed: ${{ terraform('create').errors.filter(e, e.startsWith('panic: '))[0] }}"

known:
- {when: {provider-kubernetes: "2.23.0 || 3.1.0"}, outcome: reproduced}
