"""Writes scikit_learn.json: Gaussian processes at fixed hyperparameters, by scikit-learn 1.9.

Each gradient is by the logarithms of the hyperparameters, named as Posterity names them.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process import kernels as k

NOISE_SD = 0.3
rng = np.random.default_rng(1)
C = k.ConstantKernel


def lengths(name: str, dim: int) -> list[str]:
    return [f"{name}.variance"] + [f"{name}.length[{i + 1}]" for i in range(dim)]


def kernels(dim: int) -> list[tuple[str, Any, list[str]]]:
    """Our expression, theirs, and our names in the order of their hyperparameters."""
    each = [0.7, 1.9, 1.2][:dim]
    length = "length[1]" if dim == 1 else "length"
    origin = ", ".join(["0"] * dim)
    found = [
        ("rbf", C(1.7) * k.RBF(each), lengths("rbf", dim)),
        ("matern12", C(1.7) * k.Matern(each, nu=0.5), lengths("matern12", dim)),
        ("matern32", C(1.7) * k.Matern(each, nu=1.5), lengths("matern32", dim)),
        ("matern52", C(1.7) * k.Matern(each, nu=2.5), lengths("matern52", dim)),
        (
            "rational-quadratic(length=shared)",
            C(0.6) * k.RationalQuadratic(1.4, 0.8),
            [f"rational-quadratic.{name}" for name in ("variance", "shape", length)],
        ),
        (
            f"linear(length=1, centre=[{origin}]) + constant + white",
            C(0.4) * k.DotProduct(0, "fixed") + C(2.0) + k.WhiteKernel(0.05),
            ["linear.variance", "constant.variance", "white.variance"],
        ),
        (
            "matern52 + matern12 + constant",
            C(1.1) * k.Matern(each, nu=2.5) + C(0.2) * k.Matern(each[::-1], nu=0.5) + C(0.5),
            [*lengths("matern52", dim), *lengths("matern12", dim), "constant.variance"],
        ),
        (
            "(matern32 + constant) * rbf",
            (C(0.9) * k.Matern(each, nu=1.5) + C(0.3)) * k.RBF([3 * one for one in each]),
            [*lengths("matern32", dim), "constant.variance", *lengths("rbf", dim)[1:]],
        ),
    ]
    if dim == 1:
        names = [*lengths("periodic", 1), "periodic.period[1]", "rbf.length[1]"]
        found.append(("periodic * rbf", C(1.3) * k.ExpSineSquared(0.9, 1.6) * k.RBF(4.0), names))
    return found


def entry(text: str, names: list[str], fit: Any) -> dict[str, Any]:
    theta = fit.kernel_.theta
    ln_evidence, gradient = fit.log_marginal_likelihood(theta, eval_gradient=True)
    rows = list(zip(names, np.exp(theta), gradient, strict=False))
    if len(theta) > len(names):
        rows.append(("noise_sd", NOISE_SD, 2 * gradient[-1]))
    return {"kernel": text, "ln_evidence": ln_evidence, "hyperparameters": rows}


sets = []
for dim in (1, 3):
    x, new = rng.uniform(-3, 3, (21, dim)).round(3), rng.uniform(-4, 4, (4, dim)).round(3)
    y = (np.sin(2 * x).sum(axis=1) + NOISE_SD * rng.normal(size=len(x))).round(3)
    regressions = []
    for text, kernel, names in kernels(dim):
        noisy = kernel + k.WhiteKernel(NOISE_SD**2)
        fit = GaussianProcessRegressor(noisy, alpha=0, optimizer=None).fit(x, y)
        mean, sd = fit.predict(new, return_std=True)
        regressions.append(entry(text, names, fit) | {"mean": list(mean), "sd": list(sd)})
    text, kernel, names = kernels(dim)[0]
    fit = GaussianProcessClassifier(kernel, optimizer=None).fit(x, y > 0)
    mean, variance = fit.latent_mean_and_variance(new)
    classifier = entry(text, names, fit) | {"mean": list(mean), "sd": list(np.sqrt(variance))}
    data = {"x": x.tolist(), "y": y.tolist(), "new": new.tolist()}
    sets.append(data | {"regressions": regressions, "classifier": classifier})
Path(__file__).with_name("scikit_learn.json").write_text(json.dumps(sets) + "\n")
