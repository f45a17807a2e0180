apiVersion: kuberepro/v1alpha1
kind: Profile
name: every-field
versions:
  kubernetes: [1.30, v1.32.3, {version: ">=1.33 <1.35", everyPatch: true}]
  provider-kubernetes: [2.27.0, {version: latest, optional: true}]
  kubeblocks: [1.1.0-beta.5]
  istio: [{version: 0.0.0-20260827124520-eed52ebb66ad, optional: true}]
exclude:
- {kubernetes: "<1.31", provider-kubernetes: [">=3", 2.27]}
- {scenario: [every-field, lost-data], kubernetes: 1.34}
