# This serves 0.9 and 1.x alike, since the API version follows from the release's CRDs.
apiVersion: kuberepro/v1alpha1
kind: Program
name: kubeblocks
executables: [manager]

chart:
  name: kubeblocks
  repository: [https://apecloud.github.io/helm-charts, https://jihulab.com/api/v4/projects/85949/packages/helm/stable]
  mirror: KUBEBLOCKS_CHARTS
crds:
  sites: [https://github.com/apecloud/kubeblocks/releases/download, https://jihulab.com/api/v4/projects/98723/packages/generic/kubeblocks]
  mirror: KUBEBLOCKS
  file: v{version}/kubeblocks_crds.yaml
image:
  name: apecloud/kubeblocks:{version}
  executable: /manager
  registries: [docker.io, apecloud-registry.cn-zhangjiakou.cr.aliyuncs.com]
  mirror: DOCKER_HUB
module:
  path: github.com/apecloud/kubeblocks
  command: cmd/manager
  files: deploy/helm
  crds: deploy/helm/crds
  compileTime: 5m
# The image holds the charts as they were when its release was made. In the Helm repository,
# each release uploads them again under the same versions.
addOns:
  image: apecloud/kubeblocks-charts:{version}
  charts: [apecloud-mysql, redis]
  releasePrefix: kb-addon-
  assume:
  - {container: lorry, fields: [readinessProbe, startupProbe], that: "before KubeBlocks 1.0, the probes of lorry pass, and a Stage reports the role in their place"}
  - {container: kbagent, fields: [startupProbe], that: "from KubeBlocks 1.0, kbagent starts, and a Stage reports the role in its place"}
  # On a real node a probe asks the database for its role. Here the first pod leads.
  stages:
    apecloud-mysql:
    - apiVersion: kwok.x-k8s.io/v1alpha1
      kind: Stage
      metadata: {name: mysql-role-probe}
      spec:
        resourceRef: {apiGroup: v1, kind: Pod}
        selector:
          matchLabels: {apps.kubeblocks.io/component-name: mysql}
          matchExpressions:
          - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
          - {key: .status.phase, operator: In, values: [Running]}
          - {key: '.metadata.labels["kubeblocks.io/role"]', operator: DoesNotExist}
        steps:
        - patch:
            template: |
              metadata:
                labels:
                  kubeblocks.io/role: {{ if hasSuffix "-0" .metadata.name }}leader{{ else }}follower{{ end }}
    redis:
    - apiVersion: kwok.x-k8s.io/v1alpha1
      kind: Stage
      metadata: {name: redis-role-probe}
      spec:
        resourceRef: {apiGroup: v1, kind: Pod}
        selector:
          matchLabels: {apps.kubeblocks.io/component-name: redis}
          matchExpressions:
          - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
          - {key: .status.phase, operator: In, values: [Running]}
          - {key: '.metadata.labels["kubeblocks.io/role"]', operator: DoesNotExist}
        steps:
        - patch:
            template: |
              metadata:
                labels:
                  kubeblocks.io/role: {{ if hasSuffix "-0" .metadata.name }}primary{{ else }}secondary{{ end }}

namespace: kb-system
deployment: kubeblocks
container: manager
detect: app.kubernetes.io/name=kubeblocks,app.kubernetes.io/component=apps
apiGroups: [kubeblocks.io]

# The add-on controller would fetch charts from the internet, and backups are a second program.
values:
  addonController: {enabled: false}
  dataProtection: {enabled: false}
standIns: kubeblocks without its add-on and backup controllers

process:
  args: ["--health-probe-bind-address={health}", --metrics-bind-address=0, --leader-elect=false, "--kubeconfig={kubeconfig}"]
  configVolume: manager-config

pod:
  values:
    image: {registry: docker.io, tag: "{tag}"}
  images: ["docker.io/apecloud/kubeblocks-tools:{tag}"]

# From its chart.
supports:
  ">=0.9 <=1.1": ">=1.20"
