# What `make test-interop` installs. With pygtrie 2.6, `dvc checkout` crashes.
channels: [conda-forge]
dependencies: [python=3.12, dvc=3.67, pygtrie=2.5.0, pyarrow=25, pandas=3, onnxruntime=1.24, scipy=1, h5py=3,
  pytorch-cpu=2.13, pytest=9, openpyxl=3, polars=1, python-duckdb=1, xarray, netcdf4=1, fmpy-base=0.3]
