# Error against training size at three KL dimensions, with the default recipe.
# The unweighted models see their vector inputs as the paper's do, without the weights √τ.
problem: advdiff
groups:
  d2: {kl-dim: 2}
  d20: {kl-dim: 20}
  d1000: {kl-dim: 1000}
models:
  F2F: {kind: fnm, inputs: [velocity], outputs: [state]}
  F2V: {kind: fnm, inputs: [velocity], outputs: [moments]}
  V2F: {kind: fnm, inputs: [z], outputs: [state]}
  V2V: {kind: fnm, inputs: [z], outputs: [moments]}
  MLP: {kind: mlp, inputs: [z], outputs: [moments]}
  V2F-unweighted: {kind: fnm, inputs: [z], outputs: [state], training: {vector-scaling: standard}}
  V2V-unweighted: {kind: fnm, inputs: [z], outputs: [moments], training: {vector-scaling: standard}}
  MLP-unweighted: {kind: mlp, inputs: [z], outputs: [moments], training: {vector-scaling: standard}}
sizes: [32, 100, 316, 1000]
seeds: [1, 2]
test-size: 1500
