# The PyTorch peer and the harness of `make bench`. `make lint` reads its type annotations.
channels: [conda-forge]
dependencies: [python=3.12, pytorch-cpu=2.13, pyarrow=25, numpy=2]
