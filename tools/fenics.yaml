# The finite-element peer of `make bench`.
channels: [conda-forge]
dependencies: [fenics=2019.1, scipy]
