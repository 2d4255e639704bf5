# Figures 2 and 3 and Table 1 of the paper, at full size.
study: linear
groups:
  paper: {modes: 4096, alpha: 0.75, noise: 1e-3, repetitions: 1000}
sizes: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
seed: 1
resources:
  default: {cpus: 1, memory: 2G, time: 15m}
