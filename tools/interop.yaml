# What `make test-interop` installs. With pygtrie 2.6, `dvc checkout` crashes.
channels: [conda-forge]
dependencies: [python=3.12, dvc=3.67, pygtrie=2.5.0, pyarrow=25, pandas=3, onnxruntime=1.24, pytest=9]
