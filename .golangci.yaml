# `make lint` checks everything. To check the style of one package in a few seconds:
#
#   .tools/lint/bin/golangci-lint run --enable-only lll ./quantity/...    # lines of at most 120 columns
#   go run ./tools/vet ./quantity/...    # first clauses of if and switch; comparisons in tests that pass on NaN
#
# Without --enable-only, the first runs every linter below.
version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    depguard: # the layers of docs/development/code.md: each names the folders of the module that it may import
      rules:
        pipelines:
          files: ["${base-path}/pipelines/**"]
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/pipelines, fnmflow/examples, fnmflow/analysis, fnmflow/solvers, fnmflow/fnm, fnmflow/artifacts, fnmflow/quantity, fnmflow/internal]
        analysis:
          files: ["${base-path}/analysis/**"]
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/analysis, fnmflow/solvers, fnmflow/fnm, fnmflow/artifacts, fnmflow/quantity, fnmflow/internal]
        solvers:
          files: ["${base-path}/solvers/**"]
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/solvers, fnmflow/artifacts, fnmflow/quantity, fnmflow/internal]
        fnm:
          files: ["${base-path}/fnm/**"]
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/fnm, fnmflow/artifacts, fnmflow/quantity, fnmflow/internal]
        artifacts:
          files: ["${base-path}/artifacts/**"]
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/artifacts, fnmflow/quantity, fnmflow/internal]
        quantity:
          files: ["${base-path}/quantity/**"]
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/quantity, fnmflow/internal]
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/compute/gpu/*_test.go"] # which plan real networks
          list-mode: lax
          deny: [{pkg: fnmflow/}]
          allow: [fnmflow/internal]
        problems:
          files: [$all, "!$test", "!${base-path}/solvers/**", "!${base-path}/stages/internal/fixture/*"]
          list-mode: lax
          deny: [{pkg: fnmflow/solvers/, desc: the built-in problems are reached through solvers/problem}]
          allow: [fnmflow/solvers/problem, fnmflow/solvers/external]
        families: # the pilot borrows cross-validation, meshmodel the Fourier layers, and auto blends kinds
          files: [$all, "!$test", "!${base-path}/fnm/families.go", "!${base-path}/fnm/pilot/*", "!${base-path}/fnm/auto/*", "!${base-path}/fnm/meshmodel/*"]
          deny:
            - {pkg: fnmflow/fnm/fourier, desc: &family "a kind of model is reached through fnm.Families"}
            - {pkg: fnmflow/fnm/projection, desc: *family}
            - {pkg: fnmflow/fnm/gp, desc: *family}
            - {pkg: fnmflow/fnm/baseline, desc: *family}
        cards:
          files: [$all, "!$test", "!${base-path}/fnm/device.go", "!${base-path}/fnm/nn/nntest/*"]
          deny: [{pkg: fnmflow/internal/compute/gpu, desc: a card is reached through compute.Device}]
        arrow:
          files: [$all, "!${base-path}/artifacts/*"]
          deny: [{pkg: github.com/apache/arrow, desc: only package artifacts knows Arrow}]
    lll: {line-length: 120, tab-width: 4}
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-serial-runners: true
