apiVersion: kuberepro/v1alpha1
kind: Scenario
name: restarts
title: A container is not restarted as its policy says
steps:
- apply: pods.yaml
- require:
    that: Never ends the pod with its container
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'never').status,
        s.phase == 'Failed' && s.containerStatuses[0].restartCount == 0 && s.containerStatuses[0].state.terminated.exitCode == 1
        && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.reason == 'PodFailed'))
- require:
    that: OnFailure leaves a success alone
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'done').status,
        s.phase == 'Succeeded' && s.containerStatuses[0].restartCount == 0 && s.containerStatuses[0].state.terminated.reason == 'Completed'
        && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.reason == 'PodCompleted'))
- require:
    that: a pod outlives one of two containers, and lists them by name
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'half').status,
        s.phase == 'Running' && s.containerStatuses.map(c, c.name) == ['a', 'b']
        && has(s.containerStatuses[0].state.running) && s.containerStatuses[1].state.terminated.reason == 'Error'
        && s.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.reason == 'ContainersNotReady'))
- require:
    that: a container that cannot be pulled holds back no other
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'unpulled').status,
        s.phase == 'Pending' && has(s.containerStatuses[0].state.running)
        && s.containerStatuses[1].state.waiting.reason in ['ErrImagePull', 'ImagePullBackOff'])
- require:
    that: Always restarts a success
    within: 2m
    cel: >-
      cel.bind(s, object('Pod', 'always').status,
        s.phase == 'Running' && s.containerStatuses[0].restartCount > 0 && s.containerStatuses[0].lastState.terminated.exitCode == 0)
- judge:
    within: 2m
    healthy:
      hold: 8s
      cel: >-
        cel.bind(s, object('Pod', 'loops').status,
          s.phase == 'Running' && s.containerStatuses[0].restartCount == 2 && s.containerStatuses[0].lastState.terminated.exitCode == 1)
        && events().exists(e, e.namespace == cell.namespace && e.name == 'loops' && e.reason == 'BackOff')
    symptoms:
      stops-restarting:
        hold: 90s
        cel: >-
          object('Pod', 'loops').status.containerStatuses[0].restartCount < 2
