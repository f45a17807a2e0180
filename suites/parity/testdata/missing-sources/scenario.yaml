apiVersion: kuberepro/v1alpha1
kind: Scenario
name: missing-sources
title: A pod does not wait for its ConfigMaps, Secrets and keys
steps:
- apply: early.yaml
- apply: pods.yaml
- require:
    that: envFrom waits for its Secret
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'env-from').status,
        s.phase == 'Pending' && has(s.podIP) && s.containerStatuses[0].state.waiting.reason == 'CreateContainerConfigError'
        && s.containerStatuses[0].state.waiting.message.contains('secret "late" not found'))
- require:
    that: a variable waits for its key
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'env-key').status,
        s.phase == 'Pending' && has(s.podIP) && s.containerStatuses[0].state.waiting.reason == 'CreateContainerConfigError'
        && s.containerStatuses[0].state.waiting.message.contains('find key late in ConfigMap'))
- require:
    that: a volume waits for its key
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'volume-key').status,
        s.containerStatuses[0].state.waiting.reason == 'ContainerCreating' && !has(s.podIP))
      && events().exists(e, e.namespace == cell.namespace && e.name == 'volume-key' && e.reason == 'FailedMount'
        && e.message.contains('non-existent config key: late'))
- require:
    that: a projected volume waits for its Secret
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'projected').status,
        s.containerStatuses[0].state.waiting.reason == 'ContainerCreating' && !has(s.podIP))
      && events().exists(e, e.namespace == cell.namespace && e.name == 'projected' && e.reason == 'FailedMount'
        && e.message.contains('secret "late" not found'))
- require:
    that: what is optional or not mounted is not waited for
    within: 2m
    cel: >-
      ['optional', 'unmounted'].all(name, object('Pod', name).status.phase == 'Running')
- apply: late.yaml
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        size(objects('Pod')) == 6 && objects('Pod').all(p, p.status.phase == 'Running' && p.status.containerStatuses[0].restartCount == 0)
    symptoms:
      still-waits:
        hold: 90s
        cel: >-
          objects('Pod').exists(p, p.status.phase == 'Pending')
