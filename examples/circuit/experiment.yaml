# The readings in measured.csv are those of a ferrite core, 4 capacitors, R = 97, L = 0.0104 and C = 2.6e-7.
problem: external
groups:
  filter: {priors: priors.yaml, solver: solver.yaml, design: halton}
models:
  GP:
    kind: gp
    inputs: [core, capacitors, R, L, C]
    outputs: [v]
    formulas:
      overshoot [%]: 100 * (max(v) - 1)
      settling [ms]: 1000 * settling(v, 1, 0.05)
sizes: [200]
seeds: [1]
test-size: 100
uses:
  spread: {kind: propagate, models: [GP], exceed: [overshoot>20, settling>0.6]}
  fastest: {kind: optimize, models: [GP], minimize: "crossing(v, 0.9)", constraint: [overshoot<=10], starts: 4}
  fit: {kind: calibrate, models: [GP], measured: measured.csv}
