apiVersion: kuberepro/v1alpha1
kind: Scenario
name: redis-loadbalancer-stall
title: Redis is never created when both components override their Service
requirement: Every component of a Cluster is created, whatever Service type it asks for.
upstream: [https://github.com/apecloud/kubeblocks/issues/8742]
group: service-exposure
needs: {kubernetes: ">=1.25", kubeblocks: ">=0.9"}

folders:
- {when: {variant: [reported, reported-simulated], kubeblocks: "<1"}, use: reported-v1alpha1}
- {when: {variant: [reported, reported-simulated]}, use: reported-v1}
- {when: {kubeblocks: "<1"}, use: v1alpha1}
- {use: v1}

values: {serviceType: LoadBalancer, overridden: true, addOn: false, real: false, cpu: 500m, sentinel: sentinel, annotations: {}}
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
    only: {profile: [reported, redis], backend: kind}
    backends: kind
    shared: {addOn: true, real: true, cpu: 50m, sentinel: redis-sentinel}
    standIns: pods that request a tenth of the reporter's processors, so that five fit on a small machine
    values: &annotated
      annotations:
        service.beta.kubernetes.io/aws-loadbalancer-type: external
        service.beta.kubernetes.io/aws-loadbalancer-nlb-target-type: instance
        service.beta.kubernetes.io/aws-loadbalancer-backend-protocol: tcp
    install:
      kubeblocks: {addOns: redis}
  reported-simulated:
    only: {profile: reported}
    backends: embedded
    shared: {addOn: true, sentinel: redis-sentinel}
    values: *annotated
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
- if: values.real
  require:
    that: the three sentinels are ready
    within: 5m
    cel: object('InstanceSet', 'demo-redis-sentinel').status.readyReplicas == 3
# Redis waits for the sentinel by design, so its absence means nothing before this.
- require:
    that: the sentinel runs, with the Service type that was asked for
    cel: >-
      object('Component', 'demo-' + values.sentinel).status.phase == 'Running'
      && object('Service', 'demo-' + values.sentinel + '-' + values.sentinel).spec.type == values.serviceType
- if: values.real
  kubectl:
    name: write
    poll: true
    args: [exec, svc/demo-redis-redis, --container=redis, --, sh, -c, "REDISCLI_AUTH=$REDIS_DEFAULT_PASSWORD redis-cli set greeting hello"]
# One line for each server that answers, like "master hello" and "slave up hello".
- if: values.real
  kubectl:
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
      for n in 0 1; do
        role=$(ask info replication | tr -d '\r' | sed -n 's/^role://p; s/^master_link_status://p')
        [ -n "$role" ] && key=$(ask get greeting) && echo $role $key
      done | sort
# One line for each sentinel, with the pod that it takes for the primary.
- if: values.real
  kubectl:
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
- if: values.real
  kubectl:
    name: watched
    poll: true
    args: [exec, demo-redis-sentinel-0, --container=redis-sentinel, --, sh, -c, "REDISCLI_AUTH=$SENTINEL_PASSWORD redis-cli -p 26379 info sentinel"]
# Real servers take longer to start than the judge waits.
- if: values.real
  require:
    that: redis has started, or has not been created
    within: 5m
    cel: >-
      object('Cluster', 'demo').status.phase == 'Running'
      || !exists('Component', 'demo-redis') && noopWrites('Component', 'demo-' + values.sentinel) >= 6
- judge:
    healthy:
      # On 1.x the add-on's Component is not Running until a real pod has answered its post-provision action.
      cel: >-
        (values.addOn ? object('InstanceSet', 'demo-redis').status.readyReplicas == 2
                      : object('Component', 'demo-redis').status.phase == 'Running')
        && object('Service', 'demo-redis-redis').spec.type == values.serviceType
        && (!values.real || command('write').stdout == 'OK\n'
                            && command('servers').stdout == 'master hello\nslave up hello\n'
                            && command('sentinels').stdout == 'demo-redis-0\ndemo-redis-0\ndemo-redis-0\n')
      say: >-
        redis runs, behind a ${{ values.serviceType }}
        Service${{ values.real ? '; a key written on the primary is read from the replica, and the sentinels know the primary' : '' }}
    symptoms:
      stalled:
        cel: >-
          !exists('Component', 'demo-redis') && noopWrites('Component', 'demo-' + values.sentinel) >= 6
          && (!values.real || command('watched').stdout.contains('sentinel_masters:0'))
        hold: 10s
        say: >-
          the sentinel ${{ values.real ? 'answers and has nothing to watch, since' : 'runs, but' }} redis was never created; the sentinel's Component was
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
  - {variant: [loadbalancer, nodeport, reported-simulated], kubeblocks: [0.9.3, 0.9.4-beta.15, 0.9.4]}
  - {variant: reported, kubeblocks: 0.9.4}
  - {variant: [loadbalancer, reported-simulated], kubeblocks: [0.9.5, 1.0.2]}
  - {variant: [loadbalancer, nodeport], kubeblocks: 1.1.0-beta.5}
