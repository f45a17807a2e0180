# Cluster DNS, for a node image that is made on the machine.
apiVersion: kuberepro/v1alpha1
kind: Program
name: coredns
role: part
executables: [coredns]
conda: coredns
download:
  sites: https://github.com/coredns/coredns/releases/download
  mirror: COREDNS
  file: v{version}/coredns_{version}_linux_{arch}.tgz
  sums: v{version}/coredns_{version}_linux_{arch}.tgz.sha256
module: {path: github.com/coredns/coredns}
