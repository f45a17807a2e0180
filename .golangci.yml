version: "2"
linters:
  default: standard
  enable:
  - bodyclose
  - depguard
  - errorlint
  - gocritic
  - gocyclo
  - misspell
  - nilerr
  - noctx
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  settings:
    # The order of the layers is in docs/architecture.md.
    depguard:
      rules:
        below-model:
          files: ["**/internal/sys/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/model, desc: imports run one way}]
        below-artifacts:
          files: ["**/internal/{sys,model}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/artifacts, desc: imports run one way}]
        below-evidence:
          files: ["**/internal/{sys,model,artifacts}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/evidence, desc: imports run one way}]
        below-cell:
          files: ["**/internal/{sys,model,artifacts,evidence}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/cell, desc: imports run one way}]
        below-plan:
          files: ["**/internal/{sys,model,artifacts,evidence,cell}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/plan, desc: imports run one way}]
        below-publish:
          files: ["**/internal/{sys,model,artifacts,evidence,cell,plan}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/publish, desc: imports run one way}]
        below-run:
          files: ["**/internal/{sys,model,artifacts,evidence,cell,plan,publish}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/run, desc: imports run one way}]
        below-action:
          files: ["**/internal/{sys,model,artifacts,evidence,cell,plan,publish,run}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/internal/action, desc: imports run one way}]
        below-harness:
          files: ["**/internal/{sys,model,artifacts,evidence,cell,plan,publish,run,action}/**", "!$test"]
          deny: [{pkg: github.com/kuberepro/kuberepro/harness, desc: imports run one way}]
    misspell: {ignore-rules: [mosquitto]}
    gocyclo: {min-complexity: 18}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kuberepro/kuberepro]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
