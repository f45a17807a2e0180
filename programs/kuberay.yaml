apiVersion: kuberepro/v1alpha1
kind: Program
name: kuberay
default: 1.5.0
deployment: kuberay-operator
chart: {repository: "https://ray-project.github.io/kuberay-helm", name: kuberay-operator}
image: {name: "quay.io/kuberay/operator:v{version}", executable: /manager}
module: {path: github.com/ray-project/kuberay/ray-operator, files: config/default}
process:
  args: ["--health-probe-bind-address={health}", "--metrics-addr={metrics}", --enable-leader-election=false]
apiGroups: [ray.io]
