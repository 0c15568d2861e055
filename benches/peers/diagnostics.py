"""Times ArviZ, with and without Numba, on draws stored as raw floats by chain, draw and column."""

import json
import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
import xarray
from arviz_base import rcParams
from arviz_stats import loo, summary


def timed(work: Callable[[], float]) -> tuple[float, float]:
    """The CPU seconds and the result of `work`."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, float(result)


def measure(values: np.ndarray, job: str) -> dict[str, tuple[float, float]]:
    """Each peer's time, with the mean bulk ESS or the elpd that it found."""
    # Each variable's draws are adjacent in memory, which is the layout that the peers read fastest.
    values = np.moveaxis(np.ascontiguousarray(np.moveaxis(values, 2, 0)), 0, 2)
    data = xarray.Dataset({"x": (("chain", "draw", "i"), values)})
    data = data.assign_coords({name: np.arange(size) for name, size in data.sizes.items()})
    groups = {"posterior": data.isel(i=[0]), "log_likelihood": data}
    tree = xarray.DataTree.from_dict({"posterior": data} if job == "summary" else groups)
    # ArviZ rounds the length of the Pareto tail down; this efficiency gives it the same length.
    count = values.shape[0] * values.shape[1]
    efficiency = 9 * count / (np.ceil(3 * np.sqrt(count)) + 0.5) ** 2

    def work() -> float:
        if job == "summary":
            return summary(tree, round_to="none")["ess_bulk"].mean()
        return loo(tree, reff=efficiency).elpd

    results = {}
    for name, module in [("ArviZ", "base"), ("ArviZ with Numba", "numba")]:
        rcParams["stats.module"] = module
        results[name] = timed(work)
    return results


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    draws = np.fromfile(request["path"], dtype="<f8").reshape(request["shape"])
    measure(draws[:, :, :4], request["job"])  # Imports and compilation are not counted.
    print(json.dumps(measure(draws, request["job"])))
