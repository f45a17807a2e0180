apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-lone-sentinel
title: With one sentinel, Redis never fails over
upstream: [https://github.com/apecloud/kubeblocks/issues/3148]
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}
backends: kind
only: {profile: redis}
install:
  kubeblocks: {addOns: redis}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {sentinels: 1}
control:
  values: {sentinels: 3}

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
    args: [exec, demo-redis-sentinel-0, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 info sentinel"]
- require:
    that: the sentinels have found the replica and each other
    within: 6m
    cel: >-
      object('Cluster', 'demo').status.phase == 'Running'
      && command('watched').stdout.contains('slaves=1,sentinels=' + string(values.sentinels))
# The primary answers nobody for the rest of the cell. The client gives up at once.
- kubectl:
    args: [exec, demo-redis-0, --container=redis, --, sh, -c, "REDISCLI_AUTH=$REDIS_DEFAULT_PASSWORD timeout 3 redis-cli debug sleep 600; [ $? = 124 ]"]
- judge:
    within: 4m
    healthy:
      cel: command('watched').stdout.contains('status=ok,address=demo-redis-1.')
      say: the replica has been promoted
    symptoms:
      no-failover:
        cel: command('watched').stdout.contains('status=sdown,address=demo-redis-0.')
        hold: 45s
        say: the sentinel sees that the primary is down, and does not promote the replica

known:
- {when: {kubeblocks: 0.9.4}, outcome: reproduced}
