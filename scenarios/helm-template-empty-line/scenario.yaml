apiVersion: kuberepro/v1alpha1
kind: Scenario
name: helm-template-empty-line
title: helm template prints an empty line between documents, which earlier releases did not
requirement: The last line of a rendered template is followed directly by the next separator.
upstream: [https://github.com/helm/helm/issues/32565]
only: {profile: corpus}

values: {chart: with-newline}
control:
  values: {chart: without-newline}

steps:
- helm: {args: [template, pair, "./${{ values.chart }}"], name: render}
- judge:
    within: 5s
    healthy:
      cel: "command('render').stdout.contains('{name: left}\\n---')"
      say: the separator follows the first document directly
    symptoms:
      empty-line:
        cel: "command('render').stdout.contains('{name: left}\\n\\n---')"
        say: an empty line stands between the first document and the separator

known:
- {when: {helm: 4.1.0}, outcome: absent}
- {when: {helm: 4.2.0}, outcome: reproduced}
