apiVersion: kuberepro/v1alpha1
kind: Scenario
name: sidecar-named-port
title: A Service leaves out a named port that belongs to a native sidecar
requirement: A Service resolves a named port of any running container.
upstream: [https://github.com/kubernetes/kubernetes/issues/127958]
only: {profile: corpus}
needs: {kubernetes: ">=1.29"}

values: {native: true}
control:
  values: {native: false}

steps:
- apply: objects.yaml
- require:
    that: the pod is ready
    cel: object('Pod', 'shop').status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')

- judge:
    hold: 2s
    healthy:
      cel: >-
        object('Endpoints', 'shop').subsets.exists(s, s.ports.exists(p, p.port == 9901))
        && objects('EndpointSlice', {'selector': 'kubernetes.io/service-name=shop'})
          .exists(s, s.ports != null && s.ports.exists(p, p.?port.orValue(0) == 9901))
      say: both the Endpoints and the EndpointSlice have the port of the second container
    symptoms:
      missing-in-both:
        cel: >-
          object('Endpoints', 'shop').subsets.map(s, s.ports.map(p, p.port)).flatten() == [8080]
          && objects('EndpointSlice', {'selector': 'kubernetes.io/service-name=shop'})
            .filter(s, s.ports != null).map(s, s.ports.map(p, p.?port.orValue(0))).flatten() == [8080]
        say: the Endpoints and the EndpointSlice have the application's port, and not the sidecar's
      missing-in-slice:
        cel: >-
          object('Endpoints', 'shop').subsets.exists(s, s.ports.exists(p, p.port == 9901))
          && objects('EndpointSlice', {'selector': 'kubernetes.io/service-name=shop'})
            .filter(s, s.ports != null).map(s, s.ports.map(p, p.?port.orValue(0))).flatten() == [8080]
        say: the Endpoints have the sidecar's port, and the EndpointSlice has only the application's

known:
- when: {kubernetes: ">=1.31 <=1.32"}
  outcome: reproduced
  measured: [{kubernetes: [1.31.4, 1.32.3]}]
- when: {kubernetes: ">=1.33"}
  outcome: absent
  measured: [{kubernetes: [1.33.4, 1.34.3]}]
