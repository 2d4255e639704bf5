# What `make test-gpu` installs: OpenCL on the processor, and NVIDIA's compiler, which needs no card.
channels: [conda-forge]
dependencies: [pocl=7, cuda-nvrtc=12]
