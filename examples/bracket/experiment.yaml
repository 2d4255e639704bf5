problem: external
groups:
  bracket: {priors: priors.yaml, solver: solver.yaml, design: halton}
models:
  FNM: {kind: fnm, inputs: [bracket, down, out], outputs: [stress]}
  GP: {kind: gp, inputs: [leg, arm, fillet, hole, down, out], outputs: [deflection, volume, peak]}
sizes: [100]
seeds: [1]
test-size: 20
uses:
  lightest:
    {kind: optimize, models: [GP], priors: design.yaml, minimize: volume, constraint: [deflection>=-0.4], rounds: 2}
