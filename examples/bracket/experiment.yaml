problem: external
groups:
  bracket: {priors: priors.yaml, solver: solver.yaml, design: halton}
models:
  FNM: {kind: fnm, inputs: [bracket, down, out], outputs: [stress]}
  GP:
    kind: gp
    inputs: [leg, arm, fillet, hole, down, out]
    outputs: [deflection, volume, peak]
    formulas:
      highest [MPa]: sqrt(2 * 210000 * peak)
      usage: highest / strength
sizes: [100]
seeds: [1]
test-size: 20
uses:
  lightest:
    kind: optimize
    models: [GP]
    priors: design.yaml
    minimize: volume
    scatter: [down, out, strength]
    constraint: [P(usage>1)<=0.001]
    rounds: 2
