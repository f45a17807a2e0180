# Real Redis under KubeBlocks' own add-on. Run it with --backend kind.
apiVersion: kuberepro/v1alpha1
kind: Profile
name: redis
versions:
  kubernetes: [1.32.3]
  kubeblocks: [0.9.2, 0.9.4]
exclude:
- {scenario: [istio-pod-recreation, redis-service-update, terraform-restart-policy, terraform-two-apply]}
