# The linear theory in under a minute: the paper's setting with fewer repetitions, and tests on rougher and smoother inputs.
study: linear
settings: {modes: 4096, alpha: 0.75, noise: 1e-3, repetitions: 200}
groups:
  unshifted: {}
  rougher: {test-alpha: 0.4}
  smoother: {test-alpha: 1.5}
sizes: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
seed: 1
