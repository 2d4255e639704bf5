# The best lift-to-drag ratio at Mach 0.85, in three rounds of training, optimising and checking by the solver.
problem: airfoil
groups:
  mach85: {mach: 0.85}
models:
  V2F: {kind: fnm, inputs: [controls], outputs: [surface_pressure]}
sizes: [200]
seeds: [1]
test-size: 50
uses:
  glide: {kind: optimize, models: [V2F], maximize: lift/drag, constraint: [drag>=0.002, lift>=0.5], candidates: 8, rounds: 3}
