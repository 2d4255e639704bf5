# The peers of train-auto in `make bench`.
channels: [conda-forge]
dependencies: [python=3.12, numpy=2, scipy=1, smt=2.10, scikit-learn=1.9, openturns=1.26]
