apiVersion: kuberepro/v1alpha1
kind: Scenario
name: prometheus-transition-time
title: The lastTransitionTime of a Prometheus condition moves although its status does not
requirement: A condition keeps its lastTransitionTime while its status stays the same.
upstream: [https://github.com/prometheus-operator/prometheus-operator/pull/8346]
only: {profile: corpus}
backends: [embedded]
needs: {prometheus-operator: "*"}
simulate:
  podStartDelay: 3s
  assume:
  - {container: prometheus, that: &starts Prometheus and its reloader start and stay up}
  - {container: config-reloader, that: *starts}
  - {container: init-config-reloader, that: *starts}

values: {starts: true}
control:
  values: {starts: false}

steps:
- apply: prometheus.yaml
- require:
    that: the Prometheus is reconciled
    cel: object('Prometheus', 'main').status.conditions.exists(c, c.type == 'Reconciled' && c.status == 'True')
- if: values.starts
  apply: account.yaml
- if: values.starts
  require:
    that: the Prometheus is available
    cel: object('Prometheus', 'main').status.conditions.exists(c, c.type == 'Available' && c.status == 'True')
- judge:
    hold: 2s
    healthy:
      cel: >-
        object('Prometheus', 'main').status.conditions.exists(c, c.type == 'Reconciled' && c.status == 'True'
          && (!values.starts || c.lastTransitionTime < object('Pod', 'prometheus-main-0').status.containerStatuses[0].state.running.startedAt))
      say: Reconciled has kept its time
    symptoms:
      moved:
        cel: >-
          object('Prometheus', 'main').status.conditions.exists(c, c.type == 'Reconciled' && c.status == 'True'
            && exists('Pod', 'prometheus-main-0') && c.lastTransitionTime >= object('Pod', 'prometheus-main-0').status.containerStatuses[0].state.running.startedAt)
        say: Reconciled was true before the pod existed, and now dates from after the pod's start

known:
- {when: {prometheus-operator: 0.88.0}, outcome: reproduced}
- when: {prometheus-operator: ">=0.91"}
  outcome: absent
  measured: [{prometheus-operator: 0.91.0}]
