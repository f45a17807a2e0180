apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-data-survival
title: Redis loses its data in a restart, a failover or scaling
requirement: Data that has reached a replica survives a restart of every pod, a failover, and scaling out and in.
group: data-survival
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}
backends: kind
only: {profile: redis}
install:
  kubeblocks: {addOns: redis}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

variants:
  restart: {}
  failover: {}
  scaling: {}
control: {}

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

- when: {variant: restart}
  kubectl:
    args: [delete, pods, --wait=false, --selector, "apps.kubeblocks.io/component-name in (redis,redis-sentinel)"]
- when: {variant: restart}
  require:
    that: every pod has been created again
    within: 3m
    cel: >-
      ['redis-0', 'redis-1', 'redis-sentinel-0', 'redis-sentinel-1', 'redis-sentinel-2'].all(pod, recreations('Pod', 'demo-' + pod) > 0)

- when: {variant: failover}
  kubectl:
    name: watched
    poll: true
    args: [exec, demo-redis-sentinel-0, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 info sentinel"]
- when: {variant: failover}
  require:
    that: the sentinels have found the replica and each other
    within: 2m
    cel: command('watched').stdout.contains('slaves=1,sentinels=3')
# The primary answers nobody for longer than the sentinels wait. The client gives up at once.
- when: {variant: failover}
  kubectl:
    args: [exec, demo-redis-0, --container=redis, --, sh, -c, "REDISCLI_AUTH=$REDIS_DEFAULT_PASSWORD timeout 3 redis-cli debug sleep 40; [ $? = 124 ]"]
- when: {variant: failover}
  require:
    that: the sentinels have promoted the replica
    within: 3m
    cel: command('sentinels').stdout == 'demo-redis-1\ndemo-redis-1\ndemo-redis-1\n'

- when: {variant: scaling}
  patch:
    kind: Cluster
    name: demo
    ops:
    - {op: replace, path: "/spec/componentSpecs[name=redis]/replicas", value: 3}
- when: {variant: scaling}
  require:
    that: the new replica has the key
    within: 3m
    cel: >-
      object('Cluster', 'demo').status.phase == 'Running'
      && command('servers').stdout == 'master hello\nslave up hello\nslave up hello\n'
- when: {variant: scaling}
  patch:
    kind: Cluster
    name: demo
    ops:
    - {op: replace, path: "/spec/componentSpecs[name=redis]/replicas", value: 2}
- when: {variant: scaling}
  require:
    that: the third server is gone
    within: 3m
    cel: "!exists('Pod', 'demo-redis-2')"

- judge:
    within: 5m
    hold: 10s
    healthy:
      cel: >-
        object('Cluster', 'demo').status.phase == 'Running'
        && command('servers').stdout == 'master hello\nslave up hello\n'
        && cel.bind(primary, objects('Pod', {'selector': 'kubeblocks.io/role=primary'}).map(p, p.metadata.name).join(),
             command('sentinels').stdout.trim().split('\n') == [primary, primary, primary])
      say: the primary and its replica have the key, and the sentinels agree with the Service on the primary
    symptoms:
      lost:
        cel: command('servers').stdout == 'master\nslave up\n'
        say: Redis replicates again, and the key is gone from both servers
      two-primaries:
        cel: command('servers').stdout.split('\n').filter(line, line.startsWith('master')).size() > 1
        hold: 90s
        say: two servers each take themselves for the primary

known:
- {when: {kubeblocks: 0.9.4}, outcome: absent}
