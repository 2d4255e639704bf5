problem: external
groups:
  rod: {priors: priors.yaml, solver: solver.yaml, design: halton}
models:
  GP: {kind: gp, inputs: [power, cooling, ambient, conductivity_z], outputs: [temperature]}
  F2F: {kind: fnm, inputs: [power, cooling, ambient, conductivity], outputs: [temperature], training: {steps: 300}}
sizes: [30, 90]
seeds: [1]
test-size: 30
