"""The four Fourier Neural Mappings in tuned PyTorch, in one to three dimensions: the peer of `make bench`.

Prints one JSON line, {task: {transform: seconds}}, with the fastest time of a training step (forward, backward,
Adam) and of predicting a row. The transforms are two ways to the kept Fourier coefficients: a full FFT, and a
truncated DFT as matrix products. Fields are channels-last: [batch, *grid, channel].
"""

import argparse
import functools
import json
import math
import time
from collections.abc import Callable

import torch
from cases import CASES, Case
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

LAYERS, HEAD, LATENT = 4, 128, 1024
# `predict` batches up to this many rows whatever the case, so the peer gets the better of this batch and the case's.
PREDICT_BATCH = 32


def wavenumbers(dims: int, modes: int) -> list[Tensor]:
    """Kept wavenumbers per axis: 0..K-1 on the last axis, -K..K-1 on the others."""
    return [torch.arange(-modes, modes)] * (dims - 1) + [torch.arange(modes)]


class FFT:
    """Kept coefficients [batch, mode, channel] of a field, and back, by a full FFT."""

    def __init__(self, grid: tuple[int, ...], modes: int) -> None:
        self.grid, self.modes, self.axes = grid, modes, tuple(range(-len(grid), 0))

    def analyse(self, x: Tensor) -> Tensor:
        c: Tensor = torch.fft.rfftn(x.movedim(-1, 1), dim=self.axes, norm="forward")[..., : self.modes]
        for axis in self.axes[:-1]:
            c = torch.cat([c.narrow(axis, -self.modes, self.modes), c.narrow(axis, 0, self.modes)], axis)
        return c.flatten(2).mT

    def synthesise(self, c: Tensor) -> Tensor:
        c = torch.unflatten(c.mT, 2, [2 * self.modes] * (len(self.grid) - 1) + [self.modes])
        for axis in self.axes[:-1]:
            negative, positive = c.chunk(2, axis)
            gap = [0, 0] * (-axis - 1) + [0, self.grid[axis] - 2 * self.modes]
            c = torch.cat([pad(positive, gap), negative], axis)
        x: Tensor = torch.fft.irfftn(c, s=self.grid, dim=self.axes, norm="forward")
        return x.movedim(1, -1)

    @staticmethod
    def mix(c: Tensor, weight: Tensor) -> Tensor:
        return (c.transpose(0, 1).contiguous() @ torch.view_as_complex(weight)).transpose(0, 1)

    @staticmethod
    def from_pairs(c: Tensor) -> Tensor:
        return torch.view_as_complex(c.contiguous())

    @staticmethod
    def to_pairs(c: Tensor) -> Tensor:
        return torch.view_as_real(c)


class DFT:
    """The same coefficients as real matrix products; layout [batch, (re, im), mode, channel]."""

    def __init__(self, grid: tuple[int, ...], modes: int) -> None:
        self.grid, self.modes = grid, modes
        ks = wavenumbers(len(grid), modes)
        angles = [2 * math.pi * torch.outer(k, torch.arange(n)).double() / n for k, n in zip(ks, grid, strict=True)]
        last = torch.cat([angles[-1].cos(), -angles[-1].sin()]).float()
        twice = torch.where(ks[-1] == 0, 1.0, 2.0).repeat(2)
        self.down = last / math.prod(grid)
        self.up = (last * twice[:, None]).T.contiguous()
        self.across = []
        for angle in angles[:-1]:
            cos, sin = angle.cos().float(), angle.sin().float()
            self.across.append(torch.cat([torch.stack(pair, -1).flatten(1) for pair in ((cos, sin), (-sin, cos))]))

    def along(self, axis: int, matrix: Tensor, c: Tensor) -> Tensor:
        """Applies a complex transform to an axis, for every point of the axes before it."""
        outer = (len(c), *self.grid[:axis])
        return matrix.expand(*outer, -1, -1) @ c.reshape(*outer, matrix.shape[1], -1)

    def analyse(self, x: Tensor) -> Tensor:
        c = self.down.expand(*x.shape[:-2], -1, -1) @ x
        for axis, matrix in reversed(list(enumerate(self.across))):
            c = self.along(axis, matrix, c)
        return c.reshape(len(x), 2, -1, x.shape[-1])

    def synthesise(self, c: Tensor) -> Tensor:
        width = c.shape[-1]
        for axis, matrix in enumerate(self.across):
            c = self.along(axis, matrix.T, c)
        c = c.reshape(len(c), *self.grid[:-1], 2 * self.modes, width)
        return self.up.expand(*c.shape[:-2], -1, -1) @ c

    @staticmethod
    def mix(c: Tensor, weight: Tensor) -> Tensor:
        p = c.permute(2, 1, 0, 3).flatten(1, 2) @ weight.flatten(2)
        re, im = p.view(len(p), 2, len(c), -1, 2).unbind(1)
        return torch.stack([re[..., 0] - im[..., 1], re[..., 1] + im[..., 0]]).permute(2, 0, 1, 3)

    @staticmethod
    def from_pairs(c: Tensor) -> Tensor:
        return c.movedim(-1, 1)

    @staticmethod
    def to_pairs(c: Tensor) -> Tensor:
        return c.movedim(1, -1)


type Transform = type[FFT | DFT]
TRANSFORMS: dict[str, Transform] = {"fft": FFT, "dft": DFT}


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class FNM(nn.Module):
    """Encoder (lift or decoder layer), Fourier layers, then projection or functional layer."""

    def __init__(self, case: Case, transform: Transform) -> None:
        super().__init__()
        source, target, _, width, modes = case
        self.field_in, self.field_out = len(source) > 1, len(target) > 1
        self.domain = source[:-1] or target[:-1] or (LATENT,)
        padded = self.field_in or self.field_out
        self.basis = transform(tuple(n + n // 8 * padded for n in self.domain), modes)
        kept = math.prod(map(len, wavenumbers(len(self.domain), modes)))
        depth = LAYERS - (not self.field_in) - (not self.field_out)
        self.local = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.spectral = nn.ParameterList(torch.randn(kept, width, width, 2) / width for _ in range(depth))
        self.lift: nn.Module
        if self.field_in:
            axes = torch.meshgrid(*(torch.linspace(0, 1, n) for n in self.domain), indexing="ij")
            self.coordinates = torch.stack(axes, -1)
            self.lift = nn.Linear(source[-1] + len(self.domain), width)
        else:
            self.lift = mlp(source[0], HEAD, width)
            self.decoder = nn.Linear(width, kept * width * 2, bias=False)
        if self.field_out:
            self.head = mlp(width, HEAD, target[-1])
        else:
            self.functional = nn.Linear(kept * width * 2, width, bias=False)
            self.pointwise = mlp(width, HEAD, width)
            self.head = mlp(2 * width, 2 * HEAD, target[0])

    def forward(self, x: Tensor) -> Tensor:
        basis = self.basis
        if self.field_in:
            x = self.lift(torch.cat([x, self.coordinates.expand(len(x), *self.coordinates.shape)], -1))
            x = pad(x, [0, 0] + [p for n in reversed(self.domain) for p in (0, n // 8)])
        else:
            z = self.lift(x)
            x = basis.synthesise(basis.from_pairs(self.decoder(z).view(len(z), -1, z.shape[1], 2)))
        for i, (local, weight) in enumerate(zip(self.local, self.spectral, strict=True)):
            x = local(x) + basis.synthesise(basis.mix(basis.analyse(x), weight))
            if not (self.field_out and i == len(self.local) - 1):
                x = gelu(x)
        if self.field_out:
            x = x[(slice(None), *map(slice, self.domain))]
        else:
            low = self.functional(basis.to_pairs(basis.analyse(x)).flatten(1))
            x = torch.cat([low, self.pointwise(x).flatten(1, -2).mean(1)], 1)
        y: Tensor = self.head(x)
        return y


def relative_error(predicted: Tensor, y: Tensor) -> Tensor:
    distance, size = (torch.linalg.vector_norm(values.flatten(1), dim=1) for values in (predicted - y, y))
    mean: Tensor = (distance / size).mean()
    return mean


def fastest(work: Callable[[], object], seconds: float) -> float:
    """The least time of work, after a warm-up, over at least two runs and at least the given time."""
    work()
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(case: Case, transform: Transform, task: str, seconds: float) -> float:
    model = FNM(case, transform)
    if task == "predict":
        with torch.no_grad():
            batches = (torch.randn(rows, *case.source) for rows in {case.batch, PREDICT_BATCH})
            return min(fastest(functools.partial(model, x), seconds / 2) / len(x) for x in batches)
    if task == "latency":
        with torch.no_grad():
            return fastest(functools.partial(model, torch.randn(1, *case.source)), seconds / 4)
    x, y = torch.randn(case.batch, *case.source), torch.randn(case.batch, *case.target)
    adam = torch.optim.Adam(model.parameters(), fused=True)

    def step() -> None:
        adam.zero_grad()
        relative_error(model(x), y).backward()  # type: ignore[no-untyped-call]
        adam.step()

    return fastest(step, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=list(CASES))
    parser.add_argument("--tasks", nargs="+", default=["train", "predict"], choices=["train", "predict", "latency"])
    parser.add_argument("--transforms", nargs="+", default=list(TRANSFORMS), choices=list(TRANSFORMS))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2, help="least time spent on each figure")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    times = {
        task: {name: measure(CASES[args.case], TRANSFORMS[name], task, args.seconds) for name in args.transforms}
        for task in args.tasks
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
