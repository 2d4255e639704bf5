# The quick experiment: the five models of the paper on advection-diffusion, in minutes.
problem: advdiff
groups:
  d20: {kl-dim: 20}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  F2V: {kind: fnm, inputs: [velocity], outputs: [moments]}
  V2F: {kind: fnm, inputs: [z], outputs: [state]}
  V2V: {kind: fnm, inputs: [z], outputs: [moments]}
  MLP: {kind: mlp, inputs: [z], outputs: [moments]}
sizes: [32, 100, 316, 1000]
seeds: [1, 2]
test-size: 500
resources: # of each job on Slurm
  default: {cpus: 1, memory: 2G, time: 30m}
