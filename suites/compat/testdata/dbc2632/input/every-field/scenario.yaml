# It uses each field of the format and each function. It is loaded, and never run.
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: every-field
title: Every field is read
requirement: No field is lost.
upstream: [https://example.invalid/issues/1]
group: samples
needs: {kubernetes: ">=1.29 <2 || 1.27", kubeblocks: ">=0.9", istio: "*", terraform: ">=1.0"}
only: {profile: [every-field, conformance], backend: embedded}
backends: [embedded, kind]
standIns: [a stand-in of the scenario]
cluster: {nodes: 2, featureGates: {SidecarContainers: true}}
simulate: {podStartDelay: 3s, stages: [stage.yaml]}

axes:
  charted:
    default: 1.5.0
    deployment: charted-operator
    container: manager
    namespace: operators
    chart: {repository: "https://example.invalid/charts", name: charted}
    image: {name: "example.invalid/charted:v{version}", executable: /manager}
    module: {path: example.invalid/charted, command: cmd/manager, files: config/default}
    process: {args: ["--health={health}", "--metrics={metrics}", "--other={spare}"], ready: /healthz}
  listed:
    default: 2.0.0
    deployment: listed-operator
    manifests: "https://example.invalid/{version}/install.yaml"
    image: {name: "example.invalid/listed:{version}", executable: /listed}
  local: {default: 3.0.0, deployment: local-operator, files: operator}

folders:
- {when: {kubeblocks: "<1", variant: [plain, patched]}, use: old}

values: {replicas: 1, labels: {tier: web}, extra: false}
install:
  istio: {values: {pilot: {env: {NATIVE: "true"}}}}
  charted: {env: {GATES: Fast=true}, mayCrashWith: "panic: .*nil pointer"}
terraform: {dir: tf, vars: {namespace: "${{ cell.namespace }}", replicas: "${{ values.replicas }}"}}

variants:
  plain: {values: {replicas: 2}}
  patched:
    misuse: true
    standIns: [a stand-in of the variant]
    only: {profile: nightly, backend: [kind]}
    backends: [kind]
    needs: {kubeblocks: ">=1.0"}
    cluster: {nodes: 3, featureGates: {ImageVolume: false}}
    simulate: {podStartDelay: 5s}
    shared: {extra: true}
    values: {replicas: 3}
    install:
      kubeblocks: {patches: [install-patch.yaml], addOns: [redis], values: {debug: true}}
control:
  values: {replicas: 0}

steps:
- apply: objects.yaml
- when: {kubernetes: ">=1.30", variant: [plain, control]}
  patch:
    kind: Deployment
    name: ${{ cell.namespace }}/web
    subresource: status
    ops:
    - {op: test, path: "/spec/containers[name=app]/image", value: "example.invalid/app:1"}
    - {op: add, path: /metadata/labels, value: "${{ values.labels }}"}
    - {op: replace, path: /status/replicas, value: 4}
    - {op: remove, path: /status/conditions}
- if: values.extra
  delete: {kind: configmaps, name: demo}
- terraform: {run: apply, name: first, targets: [kubernetes_config_map_v1.demo], mayFailWith: already exists}
- terraform: {run: import, address: kubernetes_config_map_v1.demo, id: "${{ cell.namespace }}/demo"}
- upgrade: {axis: charted, from: 1.4.0}
- terraform: {run: converge, name: second, vars: {replicas: 5}, record: {count: "objects('Pod').size()"}}
- terraform: {run: plan, name: third}
- require:
    that: the ConfigMap is there
    cel: audited() && exists('ConfigMap', 'demo') && cel.bind(map, object('ConfigMap', 'demo'), map.?data.hasValue())
    within: 20s
- judge:
    hold: 2s
    within: 45s
    healthy: terraform('third').planEmpty && mostRecreations() == 0 && mostNoopWrites() == 0
    symptoms:
      recreated:
        cel: creations('Pod', 'web').size() > deletions('Pod', 'web') && deletedBy('Pod', 'web').size() > 0
        hold: 7s
        rising: recreations('Pod', 'web')
        say: it was written ${{ noopWrites('Pod', 'web') }} times to no effect
      crash: crashed('charted') || logLines('charted', 'panic').join(' ') != '' || rejected('Pod').size() > 0

known:
- {when: {variant: patched}, outcome: reproduced}
- {when: {kubeblocks: [0.9.2, ">=0.9.4-beta.1 <1"], kubernetes: "!=1.31"}, outcome: reproduced}
- {when: {kubernetes: ">=1.30"}, outcome: absent}
