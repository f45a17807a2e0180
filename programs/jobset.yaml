apiVersion: kuberepro/v1alpha1
kind: Program
name: jobset
default: 0.12.0
manifests: https://github.com/kubernetes-sigs/jobset/releases/download/v{version}/manifests.yaml
image: {name: "registry.k8s.io/jobset/jobset:v{version}", executable: /manager}
module: {path: sigs.k8s.io/jobset, files: config/default, compileTime: 4m}
deployment: jobset-controller-manager
detect: app.kubernetes.io/part-of=jobset
apiGroups: [jobset.x-k8s.io]
