"""Steady heat in a rod: -(k u')' + cooling (u - ambient) = power on [0, 1], with u(0) = 0 and no flux at x = 1."""

import json
from itertools import pairwise
from pathlib import Path

p = json.loads(Path("parameters.json").read_text())
dx = 1 / (len(p["conductivity"]) - 1)
conductances = [2 * a * b / (a + b) / dx for a, b in pairwise(p["conductivity"])]
loss, gain = p["cooling"] * dx, (p["power"] + p["cooling"] * p["ambient"]) * dx

# From the tip inwards: the rod from a point on gives off the heat source - sink * u there.
sink, source, links = loss / 2, gain / 2, []
for g in reversed(conductances):
    share = g / (g + sink)
    links.append((share, source / (g + sink)))
    sink, source = share * sink + loss, share * source + gain

temperature = [0.0]
for share, rise in reversed(links):
    temperature.append(share * temperature[-1] + rise)

Path("results.json").write_text(json.dumps({"temperature": temperature, "flux": source - gain / 2}))
