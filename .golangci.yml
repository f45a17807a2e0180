version: "2"
linters:
  default: standard
  enable:
  - bodyclose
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
    gocyclo: {min-complexity: 18}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kuberepro/kuberepro]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
