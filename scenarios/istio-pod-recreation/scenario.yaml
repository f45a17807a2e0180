apiVersion: kuberepro/v1alpha1
kind: Scenario
name: istio-pod-recreation
title: KubeBlocks recreates a pod forever once Istio has injected its sidecar
requirement: A Cluster whose pods are given a sidecar reaches Running and keeps those pods.
upstream: [https://github.com/apecloud/kubeblocks/issues/9267]
group: sidecar-tolerance
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9", istio: ">=1.19"}

folders:
- {when: {variant: reported, kubeblocks: "<1"}, use: reported-v1alpha1}
- {when: {variant: reported}, use: reported-v1}
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {injection: enabled, addOn: false, set: demo-db, pods: [demo-db-0], cluster: cluster.yaml, optedOut: false}
variants:
  classic:
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
  native:
    needs: {kubernetes: ">=1.29"}
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "true"}}}}
  reported:
    only: {profile: reported}
    backends: [embedded, kind]
    shared: {addOn: true, set: demo-mysql, pods: [demo-mysql-0, demo-mysql-1, demo-mysql-2]}
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
      kubeblocks: {addOns: apecloud-mysql}
  # Whichever kind of sidecar the cluster's own Istio injects.
  as-installed:
    only: {backend: existing}

  # The ways out. They dodge the requirement and do not test it, so misuse keeps them out of conform.
  opt-out-label:
    workaround: Label the component's pods with sidecar.istio.io/inject=false.
    misuse: true
    values: {cluster: cluster-label.yaml, optedOut: true}
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
  opt-out-annotation:
    workaround: Annotate the component's pods with sidecar.istio.io/inject=false.
    misuse: true
    only: {profile: nightly}
    values: {cluster: cluster-annotation.yaml, optedOut: true}
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
  opt-out-selector:
    workaround: Add app.kubernetes.io/managed-by=kubeblocks to Istio's neverInjectSelector.
    misuse: true
    only: {profile: nightly}
    values: {optedOut: true}
    install:
      istio:
        values:
          sidecarInjectorWebhook:
            neverInjectSelector:
            - matchLabels: {app.kubernetes.io/managed-by: kubeblocks}
  opt-out-as-installed:
    workaround: Label the component's pods with sidecar.istio.io/inject=false.
    misuse: true
    only: {backend: existing}
    values: {cluster: cluster-label.yaml, optedOut: true}
  strict-in-place:
    workaround: Set podUpdatePolicy to StrictInPlace.
    misuse: true
    needs: {kubeblocks: ">=0.9.1"}
    values: {cluster: cluster-strict.yaml}
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
control:
  values: {injection: disabled}

steps:
- patch:
    kind: Namespace
    name: ${{ cell.namespace }}
    ops:
    - {op: add, path: /metadata/labels/istio-injection, value: "${{ values.injection }}"}
- if: "!values.addOn"
  apply: definitions.yaml
- require:
    that: KubeBlocks accepts the definition
    cel: >-
      (values.addOn ? objects('ComponentDefinition') + objects('ComponentVersion') : [object('ComponentDefinition', 'kuberepro-db')])
      .all(definition, definition.status.phase == 'Available')

# Where nothing is injected, any opt-out seems to work.
- if: values.optedOut
  apply: bystander.yaml
- if: values.optedOut
  require:
    that: a pod that does not opt out is given istio-proxy in this namespace
    cel: >-
      cel.bind(pod, object('Pod', 'bystander'),
        (pod.spec.containers + pod.spec.?initContainers.orValue([])).exists(c, c.name == 'istio-proxy'))
- apply: ${{ values.cluster }}
- when: {variant: strict-in-place}
  require:
    that: the policy has reached the InstanceSet
    cel: object('InstanceSet', values.set).spec.podUpdatePolicy == 'StrictInPlace'

# A broken webhook lets no pod be created, or none be injected, and then none is deleted either.
- when: {variant: [classic, reported, strict-in-place]}
  require:
    that: the pod is created with istio-proxy among its containers
    cel: creations('Pod', values.pods[0]).exists(pod, pod.spec.containers.exists(c, c.name == 'istio-proxy'))
- when: {variant: native}
  require:
    that: the pod is created with istio-proxy among its init containers
    cel: creations('Pod', values.pods[0]).exists(pod, pod.spec.initContainers.exists(c, c.name == 'istio-proxy'))
- when: {variant: as-installed}
  require:
    that: the pod is created with istio-proxy
    cel: >-
      creations('Pod', values.pods[0]).exists(pod,
        (pod.spec.containers + pod.spec.?initContainers.orValue([])).exists(c, c.name == 'istio-proxy'))

# On kind, MySQL takes longer to start than the judge waits.
- if: values.addOn
  require:
    that: the pods are ready, or one has been recreated
    within: 5m
    cel: >-
      object('InstanceSet', values.set).status.?readyReplicas.orValue(0) == size(values.pods)
      || values.pods.exists(pod, recreations('Pod', pod) > 0)

- judge:
    hold: 5s
    healthy:
      cel: >-
        object('Cluster', 'demo').status.phase == 'Running'
        && object('InstanceSet', values.set).status.updatedReplicas == size(values.pods)
        && values.pods.all(pod, object('Pod', pod).status.phase == 'Running' && deletions('Pod', pod) == 0
             && object('Pod', pod).metadata.?annotations[?'sidecar.istio.io/status'].hasValue()
                == (values.injection == 'enabled' && !values.optedOut))
      say: >-
        the Cluster is Running, and no pod of it was ever
        deleted${{ values.optedOut ? '; its pod has no sidecar, though another pod in the namespace was given one' : '' }}
    symptoms:
      recreated:
        cel: values.pods.exists(pod, recreations('Pod', pod) >= 2 && (!audited() || 'kubeblocks' in deletedBy('Pod', pod)))
        # A few deletions that then stop are a race, and not this loop.
        rising: size(values.pods.map(pod, creations('Pod', pod)).flatten())
        say: >-
          ${{ values.pods.filter(pod, recreations('Pod', pod) >= 2).map(pod,
              'the injected pod ' + pod + ' was deleted ' + string(deletions('Pod', pod)) + ' times'
              + (audited() ? ' by ' + deletedBy('Pod', pod).join(' and ') : ' (only an audit log could say by whom)')).join(', ') }}
          before the verdict, and was still being recreated
      stuck:
        cel: >-
          values.pods.all(pod, deletions('Pod', pod) == 0)
          && object('InstanceSet', values.set).status.readyReplicas == size(values.pods)
          && object('InstanceSet', values.set).status.?updatedReplicas.orValue(0) == 0
          && object('Cluster', 'demo').status.phase != 'Running'
        say: >-
          KubeBlocks counts the injected pod as ready and never as updated,
          so the Cluster stays ${{ object('Cluster', 'demo').status.phase }}

known:
- when: {variant: [classic, native, reported, as-installed], kubeblocks: ">=0.9"}
  outcome: reproduced
  measured:
  - {variant: classic, kubeblocks: [0.9.2, 0.9.3, 0.9.4-beta.15, 0.9.4, 0.9.5, 1.0.2, 1.1.0-beta.5]}
  - {variant: native, kubeblocks: [0.9.2, 0.9.3, 0.9.4-beta.15, 0.9.4, 1.1.0-beta.5]}
  - {variant: reported, kubeblocks: [0.9.2, 0.9.3, 0.9.4-beta.15, 0.9.4, 1.0.2]}
- when: {variant: opt-out-label, kubeblocks: ">=0.9.2 <=0.9.4 || 1.1.0-beta.5"}
  outcome: absent
  measured: [{kubeblocks: [0.9.2, 0.9.3, 0.9.4, 1.1.0-beta.5]}]
- {when: {variant: [opt-out-annotation, opt-out-selector], kubeblocks: "0.9.4 || 1.1.0-beta.5"}, outcome: absent}
- {when: {variant: opt-out-as-installed, kubeblocks: 1.1.0-beta.5}, outcome: absent}
- when: {variant: strict-in-place, kubeblocks: ">=0.9.2 <=0.9.4 || 1.1.0-beta.5"}
  outcome: reproduced
  measured: [{kubeblocks: [0.9.2, 0.9.3, 0.9.4, 1.1.0-beta.5]}]
