"""BoTorch's default Gaussian process and log expected improvement: the peer of propose-runs."""

import warnings

import numpy as np
import torch
from botorch.acquisition import GenericMCObjective, qLogExpectedImprovement, qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood
from problems import Array, Problem

warnings.simplefilter("ignore")
torch.set_num_threads(1)


def choose(problem: Problem, x: Array, y: Array, seed: int, batch: int, takes_logarithm: bool) -> Array:
    """A second column must be <= 0."""
    torch.manual_seed(1000 * seed + len(x))
    low, high = np.array(problem.ranges, dtype=float).T
    unit, values = torch.tensor((x - low) / (high - low)), torch.tensor(y)
    values[:, 0] = -(values[:, 0].log() if takes_logarithm else values[:, 0])
    model = SingleTaskGP(unit, values)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

    objective = GenericMCObjective(lambda samples, X=None: samples[..., 0])
    if problem.noise:
        criterion = qLogNoisyExpectedImprovement(model, unit)
    else:
        best = values[(values[:, 1:] <= 0).all(dim=1), 0].max()
        constraints = [lambda samples: samples[..., 1]] if problem.constraint else None
        criterion = qLogExpectedImprovement(model, best, objective=objective, constraints=constraints)
    box = torch.tensor([[0.0] * len(low), [1.0] * len(low)]).double()
    chosen, _ = optimize_acqf(criterion, box, batch, num_restarts=10, raw_samples=512)
    return problem.place(chosen.numpy())
