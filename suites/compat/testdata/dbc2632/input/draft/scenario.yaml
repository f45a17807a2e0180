apiVersion: kuberepro/v1alpha1
kind: Scenario
name: draft
title: "The pod is recreated without end"
needs:
  kubernetes: "*"

# A draft is never absent, and only a symptom under reported reproduces it.
# Remove this field once the gaps are filled, and the conditions say what the bug is.
draft:
  reported: [recreation-loop]
  gaps:
  - "report.md:16 was left out: it is output, or other text that is neither a manifest nor Terraform"

# Put the trigger under values, use it as ${{ values.NAME }}, and let a control take it out:
# values: {NAME: bad}
# control: {values: {NAME: good}}

steps:
- apply: objects.yaml
# These are general checks. Narrow them to what the report describes.
- judge:
    hold: 10s
    healthy:
      say: >-
        the objects are there and ready, and nothing loops;
        these general checks look for nothing else
      cel: >-
        cel.bind(o, object("Deployment.apps", "web"),
          o.status.?readyReplicas.orValue(0) == o.spec.replicas) &&
        mostRecreations() < 2 && mostNoopWrites() < 8
    symptoms:
      recreation-loop:
        cel: mostRecreations() >= 2
        rising: mostRecreations()
        say: an object was recreated ${{ mostRecreations() }} times; this is one of the general checks
      write-loop:
        cel: mostNoopWrites() >= 8
        rising: mostNoopWrites()
        hold: 30s
        say: an object was updated ${{ mostNoopWrites() }} times to no effect; this is one of the general checks
      container-fails:
        cel: >-
          objects("Pod").exists(pod, pod.status.phase == 'Failed' ||
            (pod.status.?initContainerStatuses.orValue([]) + pod.status.?containerStatuses.orValue([])).exists(c,
              c.?state.?waiting.?reason.orValue('') == 'CrashLoopBackOff'))
        say: a pod has failed, or is in CrashLoopBackOff; this is one of the general checks
      deployment-not-ready:
        cel: >-
          mostRecreations() < 2 && mostNoopWrites() < 8 && objects("Deployment.apps").exists(o,
            !(o.status.?readyReplicas.orValue(0) == o.spec.replicas))
        hold: 30s
        say: >-
          the Deployment ${{ objects("Deployment.apps").filter(o,
            !(o.status.?readyReplicas.orValue(0) == o.spec.replicas)).map(o, o.metadata.name).join(', ') }}
          is not ready; this is one of the general checks
