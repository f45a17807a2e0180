apiVersion: kuberepro/v1alpha1
kind: Scenario
name: istio-extra-template
title: With native sidecars, a second injection template makes the pod invalid
requirement: A template that adds to istio-proxy works with either kind of sidecar.
upstream: [https://github.com/istio/istio/issues/56455]
only: {profile: corpus}
needs: {kubernetes: ">=1.29", istio: "*"}
simulate:
  assume: [{container: istio-proxy, fields: [env], that: Envoy ignores the variable that the second template adds}]

values: {templates: "sidecar,extra"}
variants:
  native:
    install:
      istio:
        values:
          pilot: {env: {ENABLE_NATIVE_SIDECARS: "true"}}
          sidecarInjectorWebhook: &templates
            templates:
              extra: |
                spec:
                  containers:
                  - name: istio-proxy
                    env: [{name: SHIFT, value: late}]
  classic:
    workaround: Turn native sidecars off, with ENABLE_NATIVE_SIDECARS=false for istiod.
    install:
      istio:
        values:
          pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}
          sidecarInjectorWebhook: *templates
control:
  values: {templates: sidecar}

steps:
- apply: app.yaml
- judge:
    healthy:
      cel: >-
        objects('Pod').exists(p, p.status.phase == 'Running'
          && (p.spec.containers + p.spec.?initContainers.orValue([])).exists(c, c.name == 'istio-proxy'
            && c.env.exists(e, e.name == 'SHIFT') == values.templates.contains('extra')))
      say: the pod runs, and its proxy has what its templates give it
    symptoms:
      refused:
        cel: rejected('Pod').exists(r, r.message.contains('istio-proxy'))
        say: "the API server refuses the pod: ${{ rejected('Pod')[0].message }}"

known:
- {when: {istio: 0.0.0-20260827124520-eed52ebb66ad, variant: native}, outcome: reproduced}
- {when: {istio: 0.0.0-20260827124520-eed52ebb66ad, variant: classic}, outcome: absent}
