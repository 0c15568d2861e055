"""Times one iteration, or a whole fit, of a scikit-learn mixture on a file of rows."""

import json
import sys
import time
import warnings
from typing import Any

import numpy as np
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

request = json.load(sys.stdin)
data = np.fromfile(request["path"]).reshape(-1, request["columns"])
count = request["components"]
warnings.simplefilter("ignore")


def new_model() -> Any:
    if request["kind"] == "variational":
        return BayesianGaussianMixture(n_components=count, max_iter=1000, random_state=1)
    return GaussianMixture(n_components=count, covariance_type=request["kind"])


def iteration(rows: Any) -> float:
    """The fastest of a few, without the checks that `fit` adds."""
    model = new_model()
    model._check_parameters(rows)
    model._initialize(rows, np.eye(count)[np.arange(len(rows)) % count])
    seconds: list[float] = []
    while len(seconds) < 3 or sum(seconds) < 0.1:
        start = time.process_time()
        ln_density, ln_shares = model._e_step(rows)
        model._m_step(rows, ln_shares)
        model._compute_lower_bound(ln_shares, ln_density)
        seconds.append(time.process_time() - start)
    return min(seconds)


if request["job"] == "iteration":
    print(json.dumps([min(iteration(data), iteration(np.asfortranarray(data))), count]))
else:
    begun = time.process_time()
    weights = new_model().fit(data).weights_
    print(json.dumps([time.process_time() - begun, int((weights > 0.01).sum())]))
