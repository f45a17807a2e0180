apiVersion: kuberepro/v1alpha1
kind: InstallPatch
standIn: a default is taken out of a CRD
patch:
  kind: CustomResourceDefinition
  name: things.example.invalid
  ops:
  - {op: remove, path: "/spec/versions[storage=true]/schema/default"}
  - {op: add, path: /metadata/labels, value: {patched: "yes"}}
