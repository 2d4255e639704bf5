# The PyTorch, scikit-learn and onnxruntime peers, and the harness of `make bench`. `make lint` runs mypy from here.
channels: [conda-forge]
dependencies: [python=3.12, pytorch-cpu=2.13, pyarrow=25, numpy=2, scikit-learn=1.9, onnxruntime=1.24, mypy=1.20]
