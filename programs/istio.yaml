apiVersion: kuberepro/v1alpha1
kind: Program
name: istio
executables: [pilot-discovery]

chart:
  name: [base, istiod]
  repository: [https://blob.istio.io/istio-release/charts, oci://ghcr.io/istio/release/charts]
  mirror: ISTIO_CHARTS
image:
  name: istio/pilot:{version}
  executable: /usr/local/bin/pilot-discovery
  registries: docker.io
  mirror: DOCKER_HUB
module:
  path: istio.io/istio
  command: pilot/cmd/pilot-discovery
  files: [manifests/charts/base, manifests/charts/istio-control/istio-discovery]
  # Istio's own releases leave out Envoy's validation code too, which nothing calls.
  tags: disable_pgv
  compileTime: 10m

release: istiod
deployment: istiod
container: discovery
detect: app=istiod
apiGroups: [istio.io]
webhook: istio-sidecar-injector
mesh: true
everyNamespace: [istio-ca-root-cert, istio-ca-crl]

simulate:
  assume:
  - {container: istio-proxy, that: "Istio's sidecar starts and stays up"}
  - {container: istio-init, that: "Istio's init container succeeds"}
  - {container: istio-validation, that: "Istio's init container succeeds"}

process:
  args:
  - --httpsAddr={webhook}
  - --httpAddr={health}
  - --secureGRPCAddr={spare}
  - --grpcAddr=
  - --monitoringAddr=
  - --ctrlz_port=0
  - --profile=false
  - --kubeconfig={kubeconfig}
  env: {ISTIOD_CUSTOM_HOST: "{host}", ENABLE_DEBUG_ON_HTTP: "false"}
  ready: /ready
  # The API server reaches istiod by URL, since no Service leads to a process.
  values:
    istiodRemote: {injectionURL: "https://{webhook}/inject"}
    base: {validationURL: "https://{webhook}/validate"}

pod:
  values:
    global: {hub: docker.io/istio, tag: "{tag}", variant: ""}
    # The chart's own request is a quarter of a small machine.
    pilot: {autoscaleEnabled: false, resources: {requests: {cpu: 50m, memory: 256Mi}}}
  standIns: {Envoy: "docker.io/istio/proxyv2:{tag}"}

# From Istio's table of supported releases, and its announcements.
supports:
  "1.19": ">=1.25 <=1.28"
  "1.20": ">=1.25 <=1.29"
  "1.21": ">=1.26 <=1.29"
  "1.22 || 1.23": ">=1.27 <=1.30"
  "1.24": ">=1.28 <=1.31"
  "1.25": ">=1.29 <=1.32"
  "1.26 || 1.27": ">=1.29 <=1.33"
  "1.28": ">=1.29 <=1.34" # Its table starts at 1.30, but its announcement and istioctl take 1.29.
  "1.29": ">=1.31 <=1.35"
  "1.30 || 1.31": ">=1.32 <=1.36"
  "1.32": ">=1.33 <=1.37"
