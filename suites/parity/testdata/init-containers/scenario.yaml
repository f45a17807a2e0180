apiVersion: kuberepro/v1alpha1
kind: Scenario
name: init-containers
title: Init containers do not hold a pod back
steps:
- apply: pods.yaml
- require:
    that: a pod runs after its init containers
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'starts').status,
        s.phase == 'Running' && s.initContainerStatuses.map(c, c.name) == ['z', 'a']
        && s.initContainerStatuses.all(c, c.ready && c.state.terminated.reason == 'Completed')
        && s.conditions.exists(c, c.type == 'Initialized' && c.status == 'True'))
- require:
    that: a failure under Never fails the pod
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'fails').status,
        s.phase == 'Failed' && s.initContainerStatuses[0].state.terminated.exitCode == 1
        && s.containerStatuses[0].state.waiting.reason == 'PodInitializing')
- require:
    that: any other failure is tried again, and the next waits
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'loops').status,
        s.phase == 'Pending' && s.initContainerStatuses[0].restartCount > 0
        && s.initContainerStatuses[1].state.waiting.reason == 'PodInitializing')
- judge:
    within: 2m
    healthy:
      hold: 1s
      cel: >-
        cel.bind(s, object('Pod', 'idles').status,
          s.phase == 'Pending' && has(s.initContainerStatuses[0].state.running) && !s.initContainerStatuses[0].ready && has(s.podIP)
          && s.conditions.exists(c, c.type == 'Initialized' && c.status == 'False' && c.reason == 'ContainersNotInitialized'))
    symptoms:
      overtaken:
        hold: 90s
        cel: >-
          object('Pod', 'idles').status.phase == 'Running'
