apiVersion: kuberepro/v1alpha1
kind: Program
name: provider-sample
role: provider
provider: {source: example.invalid/samples/sample}
default: 3.9.0
executables: [terraform-provider-sample]
conda: terraform-provider-sample
download:
  sites: https://example.invalid
  mirror: SAMPLE
  file: "{version}/provider_{version}_{os}_{arch}.zip"
  sums: "{version}/SHA256SUMS"
  index: {format: hashicorp, sites: "https://example.invalid/index", file: index.json}
