# A plain `dvc repro` builds the stages and runs the quick experiment. Each experiment's own steps are in
# pipelines/NAME/dvc.yaml, which `make plans` generates.
stages:
  build:
    cmd:
      - make build
      - bin/plan --check
    always_changed: true
    outs:
      - bin: {cache: false, persist: true}
  default:
    cmd: echo The report is runs/advdiff/report/report.html
    deps:
      - runs/advdiff/report/report.html
