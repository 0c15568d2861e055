"""Rewrites the standard deviations of the county effects in radon.csv.

Given the five hyperparameters, the effects are normal in closed form. Importance sampling over
those five then gives their moments with far less error than a Markov chain does.

    python radon_sd.py POSTERIORDB
"""

import csv
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
HYPERPARAMETERS = ["sigma_y", "sigma_alpha", "sigma_beta", "mu_alpha", "mu_beta"]
BATCHES, BATCH = 40, 10_000


def standard_deviations(data: dict[str, list[float]], draws: Array, ln_proposal: Array) -> Array:
    """Those of alpha_raw, then of beta_raw, from one batch of hyperparameters."""
    county = np.array(data["county_idx"], dtype=int) - 1
    x, y = np.array(data["floor_measure"]), np.array(data["log_radon"])
    terms = [np.ones_like(y), x, x * x, y, x * y, y * y]
    n, sx, sxx, sy, sxy, syy = (np.bincount(county, term) for term in terms)
    noise, sd_a, sd_b, a, b = draws.T[:, :, None]

    # Each county's two effects have precision [[paa, pab], [pab, pbb]] and linear term (ha, hb).
    ka, kb = sd_a / noise, sd_b / noise
    paa, pab, pbb = 1 + n * ka**2, sx * ka * kb, 1 + sxx * kb**2
    ha, hb = (sy - n * a - sx * b) * ka / noise, (sxy - sx * a - sxx * b) * kb / noise
    determinant = paa * pbb - pab**2
    mean_a, mean_b = (pbb * ha - pab * hb) / determinant, (paa * hb - pab * ha) / determinant

    squares = syy - 2 * a * sy - 2 * b * sxy + n * a**2 + 2 * a * b * sx + sxx * b**2
    fit = mean_a * ha + mean_b * hb - squares / noise**2 - np.log(determinant)
    ln_prior = -0.5 * ((draws / [1, 1, 1, 10, 10]) ** 2).sum(axis=1)
    ln_weights = (0.5 * fit - n * np.log(noise)).sum(axis=1) + ln_prior - ln_proposal
    weights = np.exp(ln_weights - ln_weights.max())
    weights /= weights.sum()
    means = np.hstack([mean_a, mean_b])
    variances = np.hstack([pbb / determinant, paa / determinant])
    return np.sqrt(weights @ (variances + means**2) - (weights @ means) ** 2)


def main() -> None:
    archive = Path(sys.argv[1]) / "posterior_database/data/data/radon_all.json.zip"
    data = json.loads(zipfile.ZipFile(archive).read("radon_all.json"))
    path = Path(__file__).with_name("radon.csv")
    rows = {row["variable"]: row for row in csv.DictReader(path.read_text().splitlines())}
    centre, spread = (
        np.array([float(rows[name][key]) for name in HYPERPARAMETERS]) for key in ["mean", "sd"]
    )
    scores = np.random.default_rng(1).normal(size=(BATCHES, BATCH, len(HYPERPARAMETERS)))
    batches = np.array(
        [standard_deviations(data, centre + 1.3 * spread * z, -0.5 * (z**2).sum(1)) for z in scores]
    )
    names = [f"{effect}_raw[{j + 1}]" for effect in ["alpha", "beta"] for j in range(data["J"])]
    for name, estimates in zip(names, batches.T, strict=True):
        rows[name]["sd"] = f"{estimates.mean():.6g}"
        rows[name]["mcse_sd"] = f"{estimates.std(ddof=1) / BATCHES**0.5:.3g}"
    with path.open("w") as file:
        writer = csv.DictWriter(file, list(rows["sigma_y"]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows.values())


if __name__ == "__main__":
    main()
