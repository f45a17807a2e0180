apiVersion: kuberepro/v1alpha1
kind: Scenario
name: quick-second-restart
title: A second kubectl rollout restart within one second fails with a message that does not say why
requirement: When kubectl rollout restart refuses a restart, it says why.
upstream: [https://github.com/kubernetes/kubectl/issues/1268]
only: {profile: corpus}

values: {same: true}
control:
  values: {same: false}

steps:
- apply: deployments.yaml
- kubectl: {args: [rollout, restart, deployment, oak]}
- kubectl: {args: [rollout, restart, deployment, "${{ values.same ? 'oak' : 'elm' }}"], name: second, mayFail: true}
- kubectl: {args: [rollout, restart, deployment, "${{ values.same ? 'oak' : 'ash' }}"], name: third, mayFail: true}
- judge:
    within: 3s
    healthy:
      cel: >-
        values.same ? (command('second').stderr + command('third').stderr).contains('within the past second')
        : command('second').ok && command('third').ok
      say: "${{ values.same ? 'kubectl says that there has been a restart within the past second' : 'each restart succeeded' }}"
    symptoms:
      obscure-error:
        cel: (command('second').stderr + command('third').stderr).contains('empty patch')
        say: "kubectl says only: ${{ command('second').ok ? command('third').stderr : command('second').stderr }}"

known:
- {when: {kubectl: "1.24.3 || 1.25.3"}, outcome: reproduced}
- {when: {kubectl: 1.29.4}, outcome: absent}
