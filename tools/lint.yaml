# The linters of `make lint`. mypy is in torch.yaml, beside the packages whose types it reads.
channels: [conda-forge]
dependencies: [golangci-lint=2.12, ruff=0.16]
