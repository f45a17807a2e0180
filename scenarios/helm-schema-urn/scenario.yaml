apiVersion: kuberepro/v1alpha1
kind: Scenario
name: helm-schema-urn
title: Helm cannot render a chart whose subchart's schema refers to a URN
requirement: A URN in a chart's schema does not stop Helm.
upstream: [https://github.com/helm/helm/issues/31170]
only: {profile: corpus}

values: {chart: ./urn}
control:
  values: {chart: ./local}

steps:
- helm: {args: [template, demo, "${{ values.chart }}"], name: render, mayFail: true}
- judge:
    within: 5s
    healthy: >-
      command('render').ok && command('render').stdout.contains('size: "3"')
    symptoms:
      no-loader: >-
        !command('render').ok && command('render').stderr.contains('no URLLoader registered for "urn:')

known:
- {when: {helm: 3.19.0}, outcome: reproduced}
- {when: {helm: 4.1.0}, outcome: absent}
