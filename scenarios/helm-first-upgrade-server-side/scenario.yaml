apiVersion: kuberepro/v1alpha1
kind: Scenario
name: helm-first-upgrade-server-side
title: helm upgrade --install ignores --server-side=false for a first release
requirement: With --server-side=false, Helm does not use server-side apply.
upstream: [https://github.com/helm/helm/issues/31627]
only: {profile: corpus}
needs: {helm: ">=4"}

values: {viaUpgrade: true}
control:
  values: {viaUpgrade: false}

steps:
- if: values.viaUpgrade
  helm: {args: [upgrade, --install, lamp, ./chart, --server-side=false]}
- if: "!values.viaUpgrade"
  helm: {args: [install, lamp, ./chart, --server-side=false]}
- judge:
    within: 5s
    healthy:
      cel: object('ConfigMap', 'lamp').metadata.managedFields.exists(f, f.operation == 'Update')
      say: the ConfigMap was created without server-side apply
    symptoms:
      server-side:
        cel: object('ConfigMap', 'lamp').metadata.managedFields.exists(f, f.operation == 'Apply')
        say: the ConfigMap was created by a server-side apply

known:
- {when: {helm: 4.0.1}, outcome: reproduced}
- {when: {helm: 4.1.0}, outcome: absent}
