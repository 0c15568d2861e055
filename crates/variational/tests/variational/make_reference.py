"""Writes reference.json: statsmodels' regressions, and scikit-learn's mixtures from a given start.

Needs statsmodels and scikit-learn. The data are formulas, which main.rs repeats.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

ROWS = np.arange(1.0, 301.0)
COMPONENTS = 3
ITERATIONS = 12


def noise(column: int) -> Any:
    return np.sin(ROWS * ROWS * (column + 1.5))


def regressions() -> dict[str, Any]:
    design = np.column_stack([np.ones(len(ROWS)), 40 * noise(0) + 500, noise(1) / 1000])
    predictor = 0.3 + 1.2 * noise(0) - 0.7 * noise(1)
    fits = {
        "logistic": sm.Logit(1.0 * (predictor > 2 * noise(2)), design),
        "poisson": sm.Poisson(np.floor(np.exp(predictor) * (1.5 + noise(2))), design),
    }
    results = {name: model.fit(tol=1e-12, maxiter=200, disp=0) for name, model in fits.items()}
    return {name: [*fit.params, *fit.bse, fit.llf] for name, fit in results.items()}


def mixture(model: Any) -> dict[str, Any]:
    data = np.column_stack([(noise(j) + ROWS % 3 * (1.2 - j)) * 3**j + noise(0) for j in range(3)])
    start = np.eye(COMPONENTS)[(ROWS % 3 + (ROWS % 5 == 0)).astype(int) % 3]
    model.set_params(n_components=COMPONENTS, max_iter=ITERATIONS, tol=0, reg_covar=0)
    model._initialize_parameters = lambda *_, **__: model._initialize(data, start)
    model.fit(data)
    order = np.argsort(-model.weights_)
    expand = {
        "full": lambda k: model.covariances_[k],
        "tied": lambda _: model.covariances_,
        "diag": lambda k: np.diag(model.covariances_[k]),
        "spherical": lambda k: np.eye(3) * model.covariances_[k],
    }[model.covariance_type]
    result = {
        "weights": model.weights_[order],
        "means": model.means_[order],
        "covariances": [expand(k) for k in order],
        "probabilities": model.predict_proba(data[:4])[:, order],
    }
    if isinstance(model, GaussianMixture):
        result |= {"ln_densities": model.score_samples(data[:4]), "bic": model.bic(data)}
    return {name: np.ravel(values).tolist() for name, values in result.items()}


def main() -> None:
    warnings.simplefilter("ignore")
    reference = regressions()
    for kind in ["full", "tied", "diag", "spherical"]:
        reference[kind] = mixture(GaussianMixture(covariance_type=kind))
    for kind in ["dirichlet_distribution", "dirichlet_process"]:
        model = BayesianGaussianMixture(
            weight_concentration_prior_type=kind,
            weight_concentration_prior=0.4,
            mean_prior=[1.0, 0.0, -2.0],
            mean_precision_prior=0.3,
            degrees_of_freedom_prior=4.5,
            covariance_prior=[[2.0, 0.5, 0.0], [0.5, 3.0, 1.0], [0.0, 1.0, 20.0]],
        )
        reference[kind] = mixture(model)
    lines = ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in reference.items())
    Path(__file__).with_name("reference.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
