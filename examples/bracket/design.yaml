# The load that the lightest design must bear.
down: {kind: constant, value: 1800}
out: {kind: constant, value: 0}
