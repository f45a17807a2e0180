apiVersion: kuberepro/v1alpha1
kind: Scenario
name: manual-job-history
title: A Job started by hand from a CronJob escapes the history limit
requirement: A Job that is started by hand counts against its CronJob's history.
upstream: [https://github.com/kubernetes/kubernetes/issues/110430]
only: {profile: corpus}

values: {byHand: true, schedule: "0 0 1 7 *"}
control:
  values: {byHand: false, schedule: "* * * * *"}

steps:
- apply: cronjob.yaml
- if: values.byHand
  kubectl: {args: [create, job, extra, --from=cronjob/sweep]}
- judge:
    within: 2m
    healthy: >-
      events().exists(e, e.kind == 'CronJob' && e.reason == 'SuccessfulDelete') && size(objects('Job')) == 0
    symptoms:
      kept:
        cel: >-
          exists('Job', 'extra') && object('Job', 'extra').status.?conditions.orValue([]).exists(c, c.type == 'Complete')
          && object('Job', 'extra').metadata.ownerReferences.exists(o, o.kind == 'CronJob' && o.name == 'sweep')
        hold: 20s

known:
- {when: {kubernetes: 1.24.3, kubectl: 1.24.3}, outcome: reproduced}
- {when: {kubernetes: 1.29.4, kubectl: 1.29.4}, outcome: absent}
