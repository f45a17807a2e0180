apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-empty-primary
title: A primary that comes back with an empty volume wipes its replica
upstream: [https://github.com/apecloud/kubeblocks/issues/10753]
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}
backends: kind
only: {profile: redis}
install:
  kubeblocks: {addOns: redis}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

standIns: sentinels that wait two minutes for the primary, so that its pod is always back in time
values: {volumeLost: true}
control:
  values: {volumeLost: false}

steps:
- require:
    that: KubeBlocks accepts the add-on
    cel: >-
      objects('ComponentDefinition').all(d, d.status.phase == 'Available')
      && objects('ComponentVersion').all(v, v.status.phase == 'Available')
      && object('ClusterDefinition', 'redis').status.phase == 'Available'
- apply: cluster.yaml
# One line for each server that answers, like "master hello" and "slave up hello".
- kubectl:
    name: servers
    poll: true
    args:
    - exec
    - svc/demo-redis-headless
    - --container=redis
    - --
    - sh
    - -c
    - |
      ask() { REDISCLI_AUTH=$REDIS_DEFAULT_PASSWORD timeout 3 redis-cli -h demo-redis-${n}.demo-redis-headless "$@"; }
      for n in 0 1 2; do
        role=$(ask info replication | tr -d '\r' | sed -n 's/^role://p; s/^master_link_status://p')
        [ -n "$role" ] && key=$(ask get greeting) && echo $role $key
      done | sort
# One line for each sentinel, with the pod that it takes for the primary.
- kubectl:
    name: sentinels
    poll: true
    args:
    - exec
    - svc/demo-redis-sentinel-headless
    - --container=redis-sentinel
    - --
    - sh
    - -c
    - |
      ask() { REDISCLI_AUTH=$SENTINEL_PASSWORD timeout 3 redis-cli -h demo-redis-sentinel-${n}.demo-redis-sentinel-headless -p 26379 "$@"; }
      for n in 0 1 2; do ask sentinel get-master-addr-by-name demo-redis | sed -n '1s/\..*//p'; done
- require:
    that: Redis replicates, and the three sentinels know the primary
    within: 6m
    cel: >-
      object('Cluster', 'demo').status.phase == 'Running'
      && command('sentinels').stdout == 'demo-redis-0\ndemo-redis-0\ndemo-redis-0\n'
      && command('servers').stdout == 'master\nslave up\n'
- kubectl:
    args: [exec, svc/demo-redis-redis, --container=redis, --, sh, -c, "REDISCLI_AUTH=$REDIS_DEFAULT_PASSWORD redis-cli set greeting hello"]
- require:
    that: the key has reached the replica
    cel: command('servers').stdout == 'master hello\nslave up hello\n'
- kubectl:
    args:
    - exec
    - demo-redis-sentinel-0
    - --container=redis-sentinel
    - --
    - sh
    - -ec
    - |
      export REDISCLI_AUTH=$SENTINEL_PASSWORD
      for n in 0 1 2; do
        redis-cli -e -h demo-redis-sentinel-${n}.demo-redis-sentinel-headless -p 26379 sentinel set demo-redis down-after-milliseconds 120000
      done
- if: values.volumeLost
  kubectl:
    args: [delete, pvc, data-demo-redis-0, --wait=false]
- delete: {kind: Pod, name: demo-redis-0}
- require:
    that: the primary's pod has been created again
    within: 2m
    cel: recreations('Pod', 'demo-redis-0') > 0
- judge:
    within: 5m
    hold: 10s
    healthy:
      cel: >-
        object('Cluster', 'demo').status.phase == 'Running'
        && command('servers').stdout == 'master hello\nslave up hello\n'
        && cel.bind(primary, objects('Pod', {'selector': 'kubeblocks.io/role=primary'}).map(p, p.metadata.name).join(),
             command('sentinels').stdout.trim().split('\n') == [primary, primary, primary])
      say: the primary and its replica have the key, and the sentinels know the primary
    symptoms:
      lost:
        cel: command('servers').stdout == 'master\nslave up\n'
        say: Redis replicates again, and the key is gone from both servers

known:
- {when: {kubeblocks: 0.9.4}, outcome: reproduced}
