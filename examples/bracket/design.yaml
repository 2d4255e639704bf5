# The greatest load in service, which the lightest design must bear.
down: {kind: gumbel, mean: 1500, std: 120}
out: {kind: normal, mean: 0, std: 120}
