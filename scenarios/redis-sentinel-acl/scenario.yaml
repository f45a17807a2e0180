apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-sentinel-acl
title: A sentinel forgets its users when it restarts
upstream: [https://github.com/apecloud/kubeblocks/issues/8617]
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}
backends: kind
only: {profile: redis}
install:
  kubeblocks: {addOns: redis}

folders:
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {restart: true}
control:
  values: {restart: false}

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
    that: Redis runs, and the sentinel watches it
    within: 6m
    cel: object('Cluster', 'demo').status.phase == 'Running' && command('watched').stdout.contains('sentinel_masters:1')
# The add-on's last settings make the sentinel rewrite its configuration, which would hold the user too.
- settle: {after: 5s}
- kubectl:
    args: [exec, demo-redis-sentinel-0, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 -e acl setuser watcher on nopass +ping"]
- kubectl:
    name: save
    args: [exec, demo-redis-sentinel-0, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 acl save"]
- kubectl:
    name: users
    poll: true
    args: [exec, demo-redis-sentinel-0, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 -e acl users"]
- require:
    that: the sentinel has the user
    cel: command('users').stdout.contains('watcher')
- if: values.restart
  delete: {kind: Pod, name: demo-redis-sentinel-0}
- if: values.restart
  require:
    that: the sentinel is back
    within: 3m
    cel: >-
      recreations('Pod', 'demo-redis-sentinel-0') > 0
      && object('Pod', 'demo-redis-sentinel-0').status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
- judge:
    hold: 5s
    healthy:
      cel: command('users').stdout.contains('watcher')
      say: the sentinel still has the user
    symptoms:
      forgotten:
        cel: command('users').stdout == 'default\n'
        say: "the user is gone, and ACL SAVE had answered: ${{ command('save').stdout.trim() }}"

known:
- {when: {kubeblocks: 0.9.2}, outcome: reproduced}
- {when: {kubeblocks: 0.9.4}, outcome: absent}
