# The peer of propose-runs in `make bench`.
channels: [conda-forge]
dependencies: [botorch=0.13, pytorch-cpu, pyarrow]
