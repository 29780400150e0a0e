version: "2"
run:
  build-tags: [browser, faults, gateway, helm, kubectl, node, samples]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gci, gofmt]
  settings:
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
