apiVersion: kuberepro/v1alpha1
kind: Scenario
name: externalname-endpoints
title: A DNS alias Service with a selector is given the addresses of pods
requirement: An ExternalName Service gets no endpoints.
upstream: [https://github.com/kubernetes/kubernetes/issues/105986]
only: {profile: corpus}

values: {selector: {role: backend}}
control:
  values: {selector: null}

steps:
- apply: objects.yaml
- require:
    that: the controller has listed the pod for an ordinary Service
    cel: exists('Endpoints', 'ordinary') && size(object('Endpoints', 'ordinary').?subsets.orValue([])) > 0
- judge:
    within: 30s
    healthy:
      cel: >-
        object('Service', 'alias').spec.type == 'ExternalName' && !exists('Endpoints', 'alias')
        && !objects('EndpointSlice').exists(s, s.metadata.labels['kubernetes.io/service-name'] == 'alias')
      hold: 5s
    symptoms:
      pod-listed: >-
        exists('Endpoints', 'alias') && objects('EndpointSlice').exists(s,
        s.metadata.labels['kubernetes.io/service-name'] == 'alias' && has(s.endpoints) && s.endpoints != null
        && s.endpoints.exists(e, e.targetRef.name == 'backend'))

known:
- {when: {kubernetes: [1.24.3, 1.25.3]}, outcome: reproduced}
- {when: {kubernetes: 1.29.4}, outcome: absent}
