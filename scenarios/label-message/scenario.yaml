apiVersion: kuberepro/v1alpha1
kind: Scenario
name: label-message
title: What kubectl label prints for a swap of labels depends on their length
requirement: kubectl label prints the same for the same kind of change.
upstream: [https://github.com/kubernetes/kubectl/issues/1323]
only: {profile: corpus}

values: {added: z=1}
control:
  values: {added: zone-of-pod=1}

steps:
- apply: pod.yaml
- require: {that: the pod runs, cel: "object('Pod', 'web').status.phase == 'Running'"}
- kubectl: {args: [label, pod, web, one-, a-longer-key=yes], name: first}
- kubectl: {args: [label, pod, web, two-, "${{ values.added }}"], name: second}
- judge:
    within: 5s
    healthy: >-
      command('first').stdout.startsWith('pod/web ') && command('second').stdout == command('first').stdout
      && size(object('Pod', 'web').metadata.labels) == 2
    symptoms:
      says-unlabeled: >-
        command('first').stdout.contains('pod/web labeled') && command('second').stdout.contains('pod/web unlabeled')
        && object('Pod', 'web').metadata.labels.z == '1'

known:
- {when: {kubectl: [1.25.3, 1.33.4]}, outcome: reproduced}
