apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-loadbalancer-stall
title: Redis is never created when both components override their Service
requirement: Every component of a Cluster is created, whatever Service type it asks for.
upstream: [https://github.com/apecloud/kubeblocks/issues/8742]
group: service-exposure
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}

folders:
- {when: {variant: reported, kubeblocks: "<1"}, use: reported-v1alpha1}
- {when: {variant: reported}, use: reported-v1}
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {serviceType: LoadBalancer, overridden: true, addOn: false, sentinel: sentinel, annotations: {}}
variants:
  loadbalancer: {}
  nodeport:
    workaround: Use NodePort in place of LoadBalancer.
    values: {serviceType: NodePort}
  fix-reverted:
    needs: {kubeblocks: ">=0.9.3"}
    install:
      kubeblocks: {patches: revert-fix.yaml}
  reported:
    only: {profile: reported}
    backends: embedded
    shared: {addOn: true, sentinel: redis-sentinel}
    values:
      annotations:
        service.beta.kubernetes.io/aws-loadbalancer-type: external
        service.beta.kubernetes.io/aws-loadbalancer-nlb-target-type: instance
        service.beta.kubernetes.io/aws-loadbalancer-backend-protocol: tcp
    simulate:
      assume:
      - container: kb-lifecycle-action-job
        fields: [command, image]
        that: the Job that introduces Redis to its sentinels never ends here, and nothing that is judged waits for it
    install:
      kubeblocks: {addOns: redis}
control:
  values: {serviceType: ClusterIP, overridden: false}

steps:
- if: values.addOn
  require:
    that: KubeBlocks accepts the add-on
    cel: >-
      objects('ComponentDefinition').all(d, d.status.phase == 'Available')
      && objects('ComponentVersion').all(v, v.status.phase == 'Available')
      && object('ClusterDefinition', 'redis').status.phase == 'Available'
- if: "!values.addOn"
  apply: definitions.yaml
- if: "!values.addOn"
  require:
    that: KubeBlocks accepts the definitions
    cel: >-
      ['redis', 'sentinel'].all(name, object('ComponentDefinition', 'kuberepro-' + name).status.phase == 'Available')
      && object('ClusterDefinition', 'kuberepro-redis-pair').status.phase == 'Available'
- apply: cluster.yaml
# Redis waits for the sentinel by design, so its absence means nothing before this.
- require:
    that: the sentinel runs, with the Service type that was asked for
    cel: >-
      object('Component', 'demo-' + values.sentinel).status.phase == 'Running'
      && object('Service', 'demo-' + values.sentinel + '-' + values.sentinel).spec.type == values.serviceType
- judge:
    healthy:
      # On 1.x the add-on's Component is not Running until a real pod has answered its post-provision action.
      cel: >-
        (values.addOn ? object('InstanceSet', 'demo-redis').status.readyReplicas == 2
                      : object('Component', 'demo-redis').status.phase == 'Running')
        && object('Service', 'demo-redis-redis').spec.type == values.serviceType
      say: redis runs, behind a ${{ values.serviceType }} Service
    symptoms:
      stalled:
        cel: "!exists('Component', 'demo-redis') && noopWrites('Component', 'demo-' + values.sentinel) >= 6"
        hold: 10s
        say: >-
          the sentinel runs, but redis was never created; the sentinel's Component was
          updated ${{ noopWrites('Component', 'demo-' + values.sentinel) }} times to no effect

known:
- when: {variant: fix-reverted}
  outcome: reproduced
  measured: [{kubeblocks: [0.9.3, 0.9.4-beta.15, 0.9.4, 1.1.0-beta.5]}]
- when: {kubeblocks: ">=0.9.0 <0.9.3"}
  outcome: reproduced
  measured: [{kubeblocks: 0.9.2}]
- when: {kubeblocks: ">=0.9.3"}
  outcome: absent
  measured:
  - {kubeblocks: [0.9.3, 0.9.4-beta.15, 0.9.4]}
  - {variant: [loadbalancer, reported], kubeblocks: [0.9.5, 1.0.2]}
  - {variant: [loadbalancer, nodeport], kubeblocks: 1.1.0-beta.5}
