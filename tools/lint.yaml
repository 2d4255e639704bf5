# What `make lint` installs.
channels: [conda-forge]
dependencies: [golangci-lint=2.12, ruff=0.16, mypy=2]
