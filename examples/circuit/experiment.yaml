# The readings in measured.csv are those of a ferrite core, 4 capacitors, R = 97, L = 0.0104 and C = 2.6e-7.
problem: external
groups:
  filter: {priors: priors.yaml, solver: solver.yaml, design: halton}
models:
  GP: {kind: gp, inputs: [core, capacitors, R, L, C], outputs: [v, overshoot, settling]}
sizes: [200]
seeds: [1]
test-size: 100
uses:
  spread: {kind: propagate, models: [GP], exceed: [overshoot>20]}
  fit: {kind: calibrate, models: [GP], measured: measured.csv}
