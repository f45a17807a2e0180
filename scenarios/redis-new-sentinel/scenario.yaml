apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-new-sentinel
title: A sentinel that is added later watches nothing
upstream: [https://github.com/apecloud/kubeblocks/issues/10892]
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}
backends: kind
only: {profile: redis}
install:
  kubeblocks: {addOns: redis}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {sentinels: 3}
control:
  values: {sentinels: 4}

steps:
- require:
    that: KubeBlocks accepts the add-on
    cel: >-
      objects('ComponentDefinition').all(d, d.status.phase == 'Available')
      && objects('ComponentVersion').all(v, v.status.phase == 'Available')
      && object('ClusterDefinition', 'redis').status.phase == 'Available'
- apply: cluster.yaml
- kubectl:
    name: watched
    poll: true
    args: [exec, demo-redis-sentinel-2, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 info sentinel"]
- require:
    that: Redis runs, and the first sentinels watch it
    within: 6m
    cel: object('Cluster', 'demo').status.phase == 'Running' && command('watched').stdout.contains('sentinel_masters:1')
- patch:
    kind: Cluster
    name: demo
    ops:
    - {op: replace, path: "/spec/componentSpecs[name=redis-sentinel]/replicas", value: 4}
- kubectl:
    name: fourth
    poll: true
    args: [exec, demo-redis-sentinel-3, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 info sentinel"]
- require:
    that: four sentinels are ready
    within: 3m
    cel: object('InstanceSet', 'demo-redis-sentinel').status.readyReplicas == 4
- judge:
    within: 3m
    healthy:
      cel: command('fourth').stdout.contains('sentinel_masters:1')
      say: the fourth sentinel watches the primary
    symptoms:
      idle:
        cel: object('Cluster', 'demo').status.phase == 'Running' && command('fourth').stdout.contains('sentinel_masters:0')
        hold: 30s
        say: the Cluster is Running, and its fourth sentinel answers and watches nothing

known:
- {when: {kubeblocks: 0.9.4}, outcome: reproduced}
