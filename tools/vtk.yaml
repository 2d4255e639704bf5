# What `make test-meshes` installs.
channels: [conda-forge]
dependencies: [vtk-base=9.7, numpy=2, pytest=9]
