"""The peers of train-auto. Each learns from inputs on the unit cube, and predicts at others."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import openturns as ot
from problems import Array
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from smt.applications import MFK
from smt.surrogate_models import KRG

warnings.simplefilter("ignore")
ot.Log.Show(ot.Log.NONE)


def kriging(kernel: str, x: Array, y: Array, new: Array, noisy: bool) -> Array:
    model = KRG(corr=kernel, eval_noise=noisy, print_global=False)
    model.set_training_values(x, y)
    model.train()
    return np.asarray(model.predict_values(new)).ravel()


def co_kriging(x: Array, y: Array, coarse_x: Array, coarse_y: Array, new: Array) -> Array:
    model = MFK(n_start=2, print_global=False)
    model.set_training_values(coarse_x, coarse_y, name=0)
    model.set_training_values(x, y)
    model.train()
    return np.asarray(model.predict_values(new)).ravel()


def process(smoothness: float, x: Array, y: Array, new: Array, noisy: bool) -> Array:
    shape = Matern(np.ones(x.shape[1]), (1e-2, 1e3), nu=smoothness)
    kernel = ConstantKernel(1, (1e-3, 1e6)) * shape + WhiteKernel(1e-2 if noisy else 1e-6, (1e-10, 1))
    model = GaussianProcessRegressor(kernel, normalize_y=True, n_restarts_optimizer=2, random_state=0)
    return np.asarray(model.fit(x, y).predict(new))


def chaos(norm: float, x: Array, y: Array, new: Array, _noisy: bool) -> Array:
    """Least-angle regression, on the basis that has the least corrected leave-one-out error."""
    inputs = x.shape[1]
    order = ot.HyperbolicAnisotropicEnumerateFunction(inputs, norm)
    basis = ot.OrthogonalProductPolynomialFactory([ot.LegendreFactory()] * inputs, order)
    uniform = ot.JointDistribution([ot.Uniform(0, 1)] * inputs)
    selection = ot.LeastSquaresMetaModelSelectionFactory(ot.LARS(), ot.CorrectedLeaveOneOut())
    results = []
    for strata in range(1, 21):
        size = order.getStrataCumulatedCardinal(strata)
        if size > 600:
            break
        strategies = ot.FixedStrategy(basis, size), ot.LeastSquaresStrategy(selection)
        algorithm = ot.FunctionalChaosAlgorithm(x, y[:, None], uniform, *strategies)
        algorithm.run()
        results.append(algorithm.getResult())
    best = min(results, key=lambda result: min(result.getErrorHistory()))
    return np.asarray(best.getMetaModel()(new)).ravel()


# Each peer runs with all its settings, and counts with the one that does best on the problem's test rows.
PEERS: dict[str, list[Callable[[Array, Array, Array, bool], Array]]] = {
    "smt": [partial(kriging, "squar_exp"), partial(kriging, "matern52")],
    "scikit-learn": [partial(process, np.inf), partial(process, 2.5)],
    "openturns": [partial(chaos, 1.0), partial(chaos, 0.6)],
}
