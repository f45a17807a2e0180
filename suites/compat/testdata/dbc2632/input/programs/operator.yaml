apiVersion: kuberepro/v1alpha1
kind: Program
name: sample-operator
role: operator
default: 1.5.0
supports: {"1.5": ">=1.28 <=1.35"}
executables: [manager]
chart: {name: [sample-base, sample], repository: ["https://example.invalid/charts", "oci://example.invalid/charts"], mirror: SAMPLE_CHARTS}
crds: {sites: "https://example.invalid/releases", mirror: SAMPLE, file: "v{version}/crds.yaml"}
image: {name: "sample/operator:{version}", executable: /manager, registries: [example.invalid], mirror: SAMPLE_IMAGES}
module:
  path: example.invalid/sample
  command: cmd/manager
  files: [deploy/base, deploy/helm]
  crds: deploy/crds
  tags: [netgo]
  set: {main.version: "1.5"}
  compileTime: 2m
addOns: {image: "sample/charts:{version}", charts: [first, second], releasePrefix: sample-}
namespace: operators
release: sample
deployment: sample-manager
container: manager
deployments:
  sample-server: {command: cmd/server, container: server, image: {name: "example.invalid/sample/server:{version}", executable: /server}}
dockerfile: {entrypoint: [/manager], cmd: [serve], env: {MODE: sample}}
paths: ["/operator/manager_{arch}"]
certManager: true
webhook: sample-injector
everyNamespace: [sample-root]
detect: app=sample
values: {backups: false}
standIns: [the operator runs without backups]
pod:
  values: {image: {registry: "{registry}", tag: "{tag}"}}
  standIns: {Agent: "{registry}/agent:{tag}"}
