apiVersion: kuberepro/v1alpha1
kind: Scenario
name: istio-pod-recreation
title: KubeBlocks recreates a pod forever once Istio has injected its sidecar
requirement: A Cluster whose pods are given a sidecar reaches Running and keeps those pods.
upstream: [https://github.com/apecloud/kubeblocks/issues/9267]
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9", istio: ">=1.19"}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {injection: enabled}
variants:
  classic:
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
  native:
    needs: {kubernetes: ">=1.29"}
    install:
      istio: {values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "true"}}}}
control:
  values: {injection: disabled}

steps:
- patch:
    kind: Namespace
    name: ${{ cell.namespace }}
    ops:
    - {op: add, path: /metadata/labels/istio-injection, value: "${{ values.injection }}"}
- apply: definitions.yaml
- require:
    that: KubeBlocks accepts the definition
    cel: object('ComponentDefinition', 'db').status.phase == 'Available'
- apply: cluster.yaml
# A broken webhook lets no pod be created, or none be injected, and then none is deleted either.
- when: {variant: classic}
  require:
    that: the pod is created with istio-proxy among its containers
    cel: creations('Pod', 'demo-db-0').exists(pod, pod.spec.containers.exists(c, c.name == 'istio-proxy'))
- when: {variant: native}
  require:
    that: the pod is created with istio-proxy among its init containers
    cel: creations('Pod', 'demo-db-0').exists(pod, pod.spec.initContainers.exists(c, c.name == 'istio-proxy'))
- judge:
    hold: 5s
    healthy:
      cel: >-
        object('Cluster', 'demo').status.phase == 'Running'
        && object('Pod', 'demo-db-0').status.phase == 'Running'
        && object('InstanceSet', 'demo-db').status.updatedReplicas == 1
        && deletions('Pod', 'demo-db-0') == 0
        && (object('Pod', 'demo-db-0').metadata.?annotations[?'sidecar.istio.io/status'].hasValue()
            == (values.injection == 'enabled'))
      say: the Cluster is Running, and its pod was never deleted
    symptoms:
      recreated:
        cel: recreations('Pod', 'demo-db-0') >= 2 && 'kubeblocks' in deletedBy('Pod', 'demo-db-0')
        # A few deletions that then stop are a race, and not this loop.
        rising: recreations('Pod', 'demo-db-0')
        say: >-
          the injected pod demo-db-0 was deleted ${{ deletions('Pod', 'demo-db-0') }} times
          by ${{ deletedBy('Pod', 'demo-db-0').join(' and ') }}, and was still being recreated
      stuck:
        cel: >-
          deletions('Pod', 'demo-db-0') == 0
          && object('InstanceSet', 'demo-db').status.readyReplicas == 1
          && object('InstanceSet', 'demo-db').status.?updatedReplicas.orValue(0) == 0
          && object('Cluster', 'demo').status.phase != 'Running'
        say: >-
          KubeBlocks counts the injected pod as ready and never as updated,
          so the Cluster stays ${{ object('Cluster', 'demo').status.phase }}

known:
- {when: {kubeblocks: ">=0.9"}, outcome: reproduced}
