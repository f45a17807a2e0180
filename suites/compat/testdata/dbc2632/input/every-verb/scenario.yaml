# It uses shared definitions, and each verb and field that every-field lacks. It is loaded, and never run.
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: every-verb
title: Every verb is read
programs: [../programs/operator.yaml, ../programs/provider.yaml]
needs: {sample-operator: ">=1.0", provider-sample: ">=3", kubernetes: ">=1.31"}
cluster: {nodes: 2}
install: {sample-operator: {addOns: [second]}}
values: {sidecar: true}
control: {values: {sidecar: false}}
steps:
- {if: values.sidecar, inject: {sidecar: native}}
- fault: {operator: sample-operator, do: crash, verb: update, kind: Pod, name: web, subresource: status, skip: 1, within: 30s}
- kubectl: {args: [apply, -f, "-"], stdin: pod.yaml, name: first}
- helm: {args: [install, demo, ./chart], name: second, mayFail: true}
- terraform: {run: apply}
- settle: {after: 1s, mayLag: true}
- restart: {operator: sample-operator}
- addNode: {node: spare, labels: {topology.kubernetes.io/zone: east}}
- failReadiness: {selector: app=web, namespace: default}
- evict: {pod: web, mayBeRefused: true}
- drain: {of: {selector: app=web}, within: 2m}
- failNode: {of: {pod: web}}
- removeNode: {node: spare}
- upgrade: {axis: kubernetes, from: 1.31.4}
- judge:
    healthy: command('first').ok && command('second').ok
    symptoms:
      refused: command('second').stderr.contains('refused') || command('first').warnings.size() > 0
known:
- when: {sample-operator: ">=1.4"}
  outcome: reproduced
  measured: [{sample-operator: [1.4.0, 1.5.0]}]
