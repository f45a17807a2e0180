apiVersion: kuberepro/v1alpha1
kind: Scenario
name: status-ratcheting
title: After a CRD is tightened, an untouched old status value blocks every status write
requirement: An unchanged value does not fail the validation of a status.
upstream: [https://github.com/kubernetes/kubernetes/issues/129503]
only: {profile: corpus}

values: {stored: mauve}
control:
  values: {stored: red}

steps:
- apply: crd.yaml
- kubectl: {args: [wait, --for=condition=Established, crd/lamps.example.invalid, --timeout=30s]}
- apply: lamp.yaml
- patch: {kind: lamps.example.invalid, name: desk, subresource: status, ops: [{op: add, path: /status, value: {colour: "${{ values.stored }}", note: first}}]}
- patch:
    kind: CustomResourceDefinition
    name: lamps.example.invalid
    ops:
    - {op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour, value: {type: string, enum: [red, green]}}
    - {op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/colour, value: {type: string, enum: [red, green]}}
- settle: {after: 3s}
- kubectl: {args: [patch, lamp, desk, --dry-run=server, --type=merge, -p, '{"spec":{"colour":"teal"}}'], name: probe, mayFail: true}
- require: {that: the tighter schema is in force, cel: "command('probe').stderr.contains('Unsupported value')"}
- kubectl: {args: [patch, lamp, desk, --type=merge, -p, '{"spec":{"note":"second"}}']}
- kubectl: {args: [patch, lamp, desk, --subresource=status, --type=merge, -p, '{"status":{"note":"second"}}'], name: status, mayFail: true}
- judge:
    within: 10s
    healthy: command('status').ok && object('lamps.example.invalid', 'desk').status.note == 'second'
    symptoms:
      not-ratcheted: >-
        command('status').stderr.matches('colour: Unsupported value: "mauve"')
        && object('lamps.example.invalid', 'desk').spec.note == 'second'

known:
- {when: {kubernetes: 1.31.4}, outcome: reproduced}
- {when: {kubernetes: 1.33.4}, outcome: absent}
