# The Euler peer of bench/euler_peer.py.
channels: [conda-forge]
dependencies: [su2=8.5, scipy]
