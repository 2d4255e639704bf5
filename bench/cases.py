"""The shapes on which fnmflow races PyTorch."""

from typing import NamedTuple


class Case(NamedTuple):
    """The shapes of one sample, channels last; a shape of length 1 is a vector."""

    source: tuple[int, ...]
    target: tuple[int, ...]
    batch: int
    width: int
    modes: int


def scalar_fields(grid: tuple[int, ...], batch: int = 20, width: int = 32, modes: int = 12) -> Case:
    return Case((*grid, 1), (*grid, 1), batch, width, modes)


# The sizes of published experiments.
STANDARD = {
    "advdiff-f2f": scalar_fields((33, 33)),
    "advdiff-f2v": Case((33, 33, 1), (4,), 20, 32, 12),
    "advdiff-v2f": Case((20,), (33, 33, 1), 20, 32, 12),
    "advdiff-v2v": Case((20,), (4,), 20, 96, 12),
    "airfoil-f2f": Case((121, 2), (121, 1), 64, 128, 12),
    "darcy-f2f": scalar_fields((64, 64)),
    "cell-f2f": Case((128, 128, 3), (128, 128, 2), 15, 64, 18),
}

# Sizes that no kernel is tuned to.
UNTUNED = {
    "width-20": scalar_fields((33, 33), width=20),
    "width-48": scalar_fields((33, 33), width=48),
    "grid-47x23": scalar_fields((47, 23)),
    "grid-85x85": scalar_fields((85, 85)),
    "grid-32x32x32": scalar_fields((32, 32, 32), batch=4, modes=8),
    "grid-4096": scalar_fields((4096,)),
    "batch-1": scalar_fields((33, 33), batch=1),
    "batch-7": scalar_fields((33, 33), batch=7),
}

CASES = STANDARD | UNTUNED
