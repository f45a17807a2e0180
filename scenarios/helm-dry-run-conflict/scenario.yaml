apiVersion: kuberepro/v1alpha1
kind: Scenario
name: helm-dry-run-conflict
title: A server dry run of helm upgrade passes, though the upgrade then hits a field conflict
requirement: A dry run on the server fails if the upgrade would.
upstream: [https://github.com/helm/helm/issues/31790]
only: {profile: corpus}
needs: {helm: ">=4.0.0"}

values: {edited: true}
control:
  values: {edited: false}

steps:
- helm: {args: [install, demo, ./chart, --server-side=true]}
- if: values.edited
  kubectl: {args: [patch, deployment, shop, --type=merge, -p, '{"spec":{"replicas":2}}']}
- helm: {args: [upgrade, demo, ./chart, --server-side=true, --dry-run=server], name: rehearsal, mayFail: true}
- helm: {args: [upgrade, demo, ./chart, --server-side=true], name: real, mayFail: true}
- judge:
    within: 5s
    healthy: >-
      values.edited
      ? ['rehearsal', 'real'].all(c, !command(c).ok && command(c).stderr.contains('conflict with'))
      : command('rehearsal').ok && command('real').ok
    symptoms:
      unforeseen: >-
        command('rehearsal').ok && !command('real').ok && command('real').stderr.matches('conflict with "kubectl-patch".*replicas')

known:
- {when: {helm: 4.1.0}, outcome: reproduced}
