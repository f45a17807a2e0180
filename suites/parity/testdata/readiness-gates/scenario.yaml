apiVersion: kuberepro/v1alpha1
kind: Scenario
name: readiness-gates
title: A pod and its endpoint do not follow its readiness gate
steps:
- apply: pods.yaml
- require:
    that: only the gate is missing
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'web').status,
        s.conditions.exists(c, c.type == 'ContainersReady' && c.status == 'True')
        && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.reason == 'ReadinessGatesNotReady'))
- require:
    that: the endpoint is not ready
    within: 2m
    cel: >-
      objects('EndpointSlice').exists(s, s.endpoints != null && s.endpoints.exists(e,
        e.addresses == [object('Pod', 'web').status.podIP] && !e.conditions.ready))
- patch: {kind: Pod, name: web, subresource: status, ops: [{op: add, path: /status/conditions/-, value: {type: example.com/gate, status: "True"}}]}
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        object('Pod', 'web').status.conditions.exists(c, c.type == 'Ready' && c.status == 'True' && !has(c.reason))
        && objects('EndpointSlice').exists(s, s.endpoints != null && s.endpoints.exists(e,
          e.addresses == [object('Pod', 'web').status.podIP] && e.conditions.ready))
    symptoms:
      stays-unready:
        hold: 90s
        cel: >-
          object('Pod', 'web').status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
