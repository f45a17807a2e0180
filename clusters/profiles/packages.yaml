# Only versions that install from conda-forge and Go modules.
apiVersion: kuberepro/v1alpha1
kind: Profile
name: packages
versions:
  kubernetes: [1.32.3]
  kubeblocks: [1.1.0-beta.5]
  # Istio tags no Go module versions. This is a commit of 1.31 in development, which a proxy may drop.
  istio: [{version: 0.0.0-20260827124520-eed52ebb66ad, optional: true}]
  terraform: [1.5.7]
  provider-kubernetes: [2.27.0, 3.0.1]
