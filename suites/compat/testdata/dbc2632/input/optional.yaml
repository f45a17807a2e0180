# No source has the first version, and the scenario skips the second.
apiVersion: kuberepro/v1alpha1
kind: Profile
name: optional
versions:
  kubernetes: [{version: 1.30.3, optional: true}, 1.20.1]
