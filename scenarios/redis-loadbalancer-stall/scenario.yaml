apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-loadbalancer-stall
title: Redis is never created when both components override their Service
requirement: Every component of a Cluster is created, whatever Service type it asks for.
upstream: [https://github.com/apecloud/kubeblocks/issues/8742]
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {serviceType: LoadBalancer, overridden: true}
variants:
  loadbalancer: {}
  nodeport:
    values: {serviceType: NodePort}
  fix-reverted:
    needs: {kubeblocks: ">=0.9.3"}
    install:
      kubeblocks: {patches: revert-fix.yaml}
control:
  values: {serviceType: ClusterIP, overridden: false}

steps:
- apply: definitions.yaml
- require:
    that: KubeBlocks accepts the definitions
    cel: >-
      objects('ComponentDefinition').all(d, d.status.phase == 'Available')
      && object('ClusterDefinition', 'redis-pair').status.phase == 'Available'
- apply: cluster.yaml
# Redis waits for the sentinel by design, so its absence means nothing before this.
- require:
    that: the sentinel runs, with the Service type that was asked for
    cel: >-
      object('Component', 'demo-sentinel').status.phase == 'Running'
      && object('Service', 'demo-sentinel-sentinel').spec.type == values.serviceType
- judge:
    healthy:
      cel: >-
        object('Component', 'demo-redis').status.phase == 'Running'
        && object('Service', 'demo-redis-redis').spec.type == values.serviceType
      say: redis runs, behind a ${{ values.serviceType }} Service
    symptoms:
      stalled:
        cel: "!exists('Component', 'demo-redis') && noopWrites('Component', 'demo-sentinel') >= 6"
        hold: 10s
        say: >-
          the sentinel runs, but redis was never created; the sentinel's Component was
          updated ${{ noopWrites('Component', 'demo-sentinel') }} times to no effect

known:
- {when: {variant: fix-reverted}, outcome: reproduced}
- {when: {kubeblocks: ">=0.9.0 <0.9.3"}, outcome: reproduced}
- {when: {kubeblocks: ">=0.9.3"}, outcome: absent}
