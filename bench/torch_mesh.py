"""Times a training step of the Fourier Neural Mapping on meshes in PyTorch, and prints its CPU seconds as JSON.

The network is train-fnm's default in 2D. The numbers are random, since they do not change the time.
"""

import argparse
import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

FEATURES, WIDTH, LAYERS, BATCH = 7, 32, 6, 3
MODES = 25  # the wavenumbers from -3 to 3 along each axis, of which conjugate symmetry gives the other half


@dataclass
class Sample:
    features: Tensor  # [points, FEATURES]
    waves: Tensor  # [points, 2 MODES]: cosines, then sines
    over_domain: Tensor  # [2 MODES, points]: the waves times the weights
    over_boundary: Tensor  # [2 MODES, boundary], for the first points
    truth: Tensor  # [points]


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.local, self.boundary = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH, bias=False)
        self.spectral = nn.Parameter(torch.randn(MODES, WIDTH, 2 * WIDTH) / WIDTH / 2)

    def forward(self, v: Tensor, batch: Sample) -> Tensor:
        rim = v[:, : batch.over_boundary.shape[-1]]
        c = batch.over_domain @ v + self.boundary(batch.over_boundary @ rim)
        c = c.view(-1, 2, MODES, WIDTH).permute(2, 1, 0, 3).flatten(1, 2)
        c = (c @ self.spectral).view(MODES, 2, -1, 2, WIDTH)
        c = torch.cat([c[:, 0, :, 0] - c[:, 1, :, 1], c[:, 0, :, 1] + c[:, 1, :, 0]]).transpose(0, 1)
        return v + nn.functional.gelu(torch.baddbmm(self.local(v), batch.waves, c))


def mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.GELU(), nn.Linear(WIDTH, outputs))


class SOAP:
    """Adam in the eigenbases of the gradient's two covariances, which all modes share."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        self.steps = 0
        self.weights = list(weights)
        self.means = [torch.zeros_like(w) for w in self.weights]
        self.squares = [torch.zeros_like(w) for w in self.weights]
        self.bases = [[torch.eye(n) for n in w.shape[-2:]] if w.dim() > 1 else [] for w in self.weights]
        self.covariances = [[basis.clone() for basis in bases] for bases in self.bases]

    @torch.no_grad()
    def step(self, rate: float = 1e-3, first: float = 0.9, second: float = 0.99) -> None:
        self.steps += 1
        states = zip(self.weights, self.means, self.squares, self.bases, self.covariances, strict=True)
        for w, mean, square, bases, covariances in states:
            assert w.grad is not None
            g, m = w.grad, mean.lerp_(w.grad, 1 - first)
            if bases and self.steps % 4 == 0:
                for covariance, rows in zip(covariances, (g.mT.flatten(0, -2), g.flatten(0, -2)), strict=True):
                    covariance.addmm_(rows.T, rows, beta=0.97)
            if bases and self.steps % 100 == 0:
                bases[:] = [torch.linalg.qr(c @ q)[0] for c, q in zip(covariances, bases, strict=True)]
            if bases:
                g, m = (bases[0].T @ x @ bases[1] for x in (g, m))
            update = m / (square.lerp_(g * g, 1 - second).sqrt() + 1e-9)
            if bases:
                update = bases[0] @ update @ bases[1].T
            w.add_(update, alpha=-rate * math.sqrt(1 - second**self.steps) / (1 - first**self.steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "points", "boundary", "steps":
        parser.add_argument(f"--{name}", type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(1)
    waves = torch.randn(BATCH, args.points, 2 * MODES)
    weighted = waves.mT.contiguous() / args.points
    features, truth = torch.randn(BATCH, args.points, FEATURES), torch.randn(BATCH, args.points)
    batch = Sample(features, waves, weighted, weighted[..., : args.boundary].contiguous(), truth)
    lift, layers, head = mlp(FEATURES, WIDTH), nn.ModuleList(Layer() for _ in range(LAYERS)), mlp(WIDTH, 1)
    network = nn.ModuleList([lift, layers, head])
    optimiser, times = SOAP(network.parameters()), []
    for _ in range(args.steps):
        start = time.process_time()
        network.zero_grad()
        v = lift(batch.features)
        for layer in layers:
            v = layer(v, batch)
        ((head(v)[..., 0] - truth).norm(dim=1) / truth.norm(dim=1)).mean().backward()
        optimiser.step()
        times.append(time.process_time() - start)
    print(json.dumps(sorted(times)[len(times) // 2]))


if __name__ == "__main__":
    main()
