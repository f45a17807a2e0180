apiVersion: kuberepro/v1alpha1
kind: Program
name: prometheus-operator
default: 0.91.0
manifests: https://github.com/prometheus-operator/prometheus-operator/releases/download/v{version}/bundle.yaml
image: {name: "quay.io/prometheus-operator/prometheus-operator:v{version}", executable: /bin/operator}
module: {path: github.com/prometheus-operator/prometheus-operator, command: cmd/operator, files: ., compileTime: 4m}
deployment: prometheus-operator
detect: app.kubernetes.io/name=prometheus-operator
apiGroups: [monitoring.coreos.com]
