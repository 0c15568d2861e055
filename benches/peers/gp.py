"""Times the evidence of a Gaussian process in each peer, and gives its value."""

import json
import sys
import time
from collections.abc import Callable

import numpy as np

name, flat, targets, variance, lengths, noise_sd = json.load(sys.stdin)
y = np.array(targets)
x = np.array(flat).reshape(len(y), -1)


def with_celerite() -> Callable[[], float]:
    import celerite2

    term = celerite2.terms.Matern32Term(sigma=variance**0.5, rho=lengths[0], eps=1e-4)
    gp, times = celerite2.GaussianProcess(term), x[:, 0].copy()

    def run() -> float:
        gp.compute(times, diag=noise_sd**2, check_sorted=False)
        return float(gp.log_likelihood(y))

    return run


def with_gpy() -> Callable[[], float]:
    import GPy

    family = GPy.kern.RBF if name == "rbf" else GPy.kern.Matern52
    kernel = family(x.shape[1], variance=variance, lengthscale=lengths, ARD=True)
    model = GPy.models.GPRegression(x, y[:, None], kernel, noise_var=noise_sd**2)
    point = model.optimizer_array.copy()

    def run() -> float:
        # A new point each time, or its caches would answer.
        point[1] += 1e-9
        return -float(model._objective_grads(point)[0])

    return run


def with_scikit_learn() -> Callable[[], float]:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process import kernels as k

    shape = k.RBF(lengths) if name == "rbf" else k.Matern(lengths, nu=2.5)
    kernel = k.ConstantKernel(variance) * shape + k.WhiteKernel(noise_sd**2)
    model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)
    return lambda: float(model.log_marginal_likelihood(kernel.theta, True, clone_kernel=False)[0])


def fastest(run: Callable[[], float]) -> tuple[float, float]:
    timings: list[tuple[float, float]] = []
    while len(timings) < 2 or sum(timing[0] for timing in timings) < 0.3:
        start = time.process_time()
        value = run()
        timings.append((time.process_time() - start, value))
    return min(timings)


peers = {"GPy": with_gpy, "scikit-learn": with_scikit_learn}
if name == "matern32":
    peers = {"celerite2": with_celerite}
print(json.dumps({peer: fastest(prepare()) for peer, prepare in peers.items()}))
