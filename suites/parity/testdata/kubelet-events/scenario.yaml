apiVersion: kuberepro/v1alpha1
kind: Scenario
name: kubelet-events
title: No Event says that a container has started
steps:
- apply: pods.yaml
- require: {that: the pod runs, cel: "object('Pod', 'web').status.phase == 'Running'"}
- judge:
    healthy: events().exists(e, e.namespace == cell.namespace && e.reason == 'Started')
    symptoms:
      silent: {cel: "!events().exists(e, e.namespace == cell.namespace && e.reason == 'Started')", hold: 5s}
