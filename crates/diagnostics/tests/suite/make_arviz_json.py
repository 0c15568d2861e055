"""Writes arviz.json: ArviZ 0.23's figures for draws that arviz.rs makes again, bit for bit."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arviz as az
import numpy as np

# Name, chains, length, lag-one coefficient.
CASES = [
    ("independent", 4, 1000, 0.0),
    ("autocorrelated", 4, 1000, 0.9),
    ("slow", 3, 2000, 0.999),
    ("antithetic", 4, 500, -0.7),
    ("heavy-tailed", 4, 500, 0.3),
    ("tied", 4, 500, 0.5),
    ("odd-length", 3, 333, 0.5),
    ("short", 4, 11, 0.2),
    ("single-chain", 1, 1001, 0.5),
]
OBSERVED = [-2.5, -1.0, 0.0, 0.3, 0.9, 1.4, 4.0]


def normals() -> Iterator[float]:
    """Sums of twelve uniforms from a linear congruential generator, which are exact."""
    state = 1
    while True:
        total = 0
        for _ in range(12):
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            total += state >> 32
        yield total / 2**32 - 6


def make(name: str, chains: int, length: int, phi: float) -> np.ndarray:
    noise, state, values = normals(), 0.0, []
    for _ in range(chains * length):
        state = phi * state + next(noise)
        values.append(state / next(noise) if name == "heavy-tailed" else state)
    draws = np.reshape(values, (chains, length))
    return np.floor(draws) if name == "tied" else draws


def fitted(draws: np.ndarray, slope: float, shift: float) -> az.InferenceData:
    residuals = np.subtract.outer(slope * draws + shift, OBSERVED)
    return az.from_dict({"x": draws}, log_likelihood={"y": -0.5 * residuals * residuals})


def figures(draws: np.ndarray) -> dict[str, Any]:
    data = fitted(draws, 0.125, 0.0)
    loo, waic = az.loo(data, pointwise=True), az.waic(data)
    found = {
        "ess_bulk": [az.ess(draws, method="bulk")],
        "ess_tail": [az.ess(draws, method="tail")],
        "ess_mean": [az.ess(draws, method="mean")],
        "ess_quantile": [az.ess(draws, method="quantile", prob=0.3)],
        "mcse_mean": [az.mcse(draws, method="mean")],
        "mcse_sd": [az.mcse(draws, method="sd")],
        "mcse_quantile": [az.mcse(draws, method="quantile", prob=0.3)],
        "hdi": az.hdi(draws.ravel(), hdi_prob=0.9),
        "autocorrelation": az.autocorr(draws[0])[1:4],
        "loo": [loo.elpd_loo, loo.se, loo.p_loo],
        "pareto_k": loo.pareto_k,
        "waic": [waic.elpd_waic, waic.se, waic.p_waic],
    }
    if len(draws) > 1:
        found["rhat"] = [az.rhat(draws, method="rank")]
        found["rhat_split"] = [az.rhat(draws, method="split")]
        found["rhat_classic"] = [az.rhat(draws, method="identity")]
    return {
        key: np.ravel(np.asarray(values, dtype=float)).tolist() for key, values in found.items()
    }


def comparison() -> list[list[float]]:
    draws = make(*CASES[0])
    models = {str(shift): fitted(draws, 0.125, shift) for shift in (-1.0, 0.5, 2.0)}
    return az.compare(models)[["elpd_diff", "dse", "weight"]].to_numpy(float).tolist()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    lines = [json.dumps([case, figures(make(*case))]) for case in CASES]
    text = "[" + json.dumps(comparison()) + ", [\n" + ",\n".join(lines) + "\n]]\n"
    Path(__file__).with_name("arviz.json").write_text(text.replace("Infinity", "null"))
