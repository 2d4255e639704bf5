# The shape, in mm.
leg: {kind: uniform, low: 22, high: 36}
arm: {kind: uniform, low: 22, high: 36}
fillet: {kind: uniform, low: 5, high: 15}
hole: {kind: uniform, low: 3, high: 7}
# The load on the tip, in N.
down: {kind: uniform, low: 1000, high: 2400}
out: {kind: uniform, low: -500, high: 500}
# The steel's yield strength, which only the formula of failure reads.
strength: {kind: log-normal, mean: 275, std: 15, unit: MPa}
