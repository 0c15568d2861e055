"""Rewrites the moments of the group effects of radon and GLMM_Poisson.

Given its five other parameters, each model's effects integrate out, in closed form or by
quadrature. Importance sampling over those five then gives the effects' moments with far less error
than a Markov chain does.

    python integrate.py POSTERIORDB
"""

import csv
import json
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Data = dict[str, list[float]]
# For each draw of the five: the log posterior, and each effect's mean and mean square.
Conditional = Callable[[Data, Array], tuple[Array, Array, Array]]
BATCHES, BATCH, DEGREES = 40, 10_000, 8


def radon(data: Data, draws: Array) -> tuple[Array, Array, Array]:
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
    means = np.hstack([mean_a, mean_b])
    variances = np.hstack([pbb / determinant, paa / determinant])
    return (0.5 * fit - n * np.log(noise)).sum(axis=1) + ln_prior, means, variances + means**2


def poisson_trend(data: Data, draws: Array) -> tuple[Array, Array, Array]:
    counts, year = np.array(data["C"])[:, None], np.array(data["year"])
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    sigma = draws[:, 4]
    effects = sigma[:, None, None] * nodes
    ln_rate = (draws[:, :4] @ np.vander(year, 4, increasing=True).T)[:, :, None] + effects
    terms = weights * np.exp(counts * (ln_rate - np.log(counts) + 1) - np.exp(ln_rate))
    evidence = terms.sum(axis=2) + 1e-300
    means, squares = ((terms * effects**power).sum(axis=2) / evidence for power in [1, 2])
    return np.where(sigma > 0, np.log(evidence).sum(axis=1), -np.inf), means, squares


def rewrite(name: str, data_name: str, given: list[str], conditional: Conditional) -> None:
    archive = Path(sys.argv[1]) / f"posterior_database/data/data/{data_name}.json.zip"
    data = json.loads(zipfile.ZipFile(archive).read(f"{data_name}.json"))
    path = Path(__file__).with_name(f"{name}.csv")
    rows = {row["variable"]: row for row in csv.DictReader(path.read_text().splitlines())}
    centre, spread = (np.array([float(rows[v][key]) for v in given]) for key in ["mean", "sd"])
    generator, batches = np.random.default_rng(1), []
    for _ in range(BATCHES):
        scores = generator.standard_t(DEGREES, size=(BATCH, len(given)))
        ln_posterior, means, squares = conditional(data, centre + spread * scores)
        ln_weights = ln_posterior + (DEGREES + 1) / 2 * np.log1p(scores**2 / DEGREES).sum(axis=1)
        weights = np.exp(ln_weights - ln_weights.max())
        mean, square = (np.average(moment, 0, weights) for moment in [means, squares])
        batches.append([mean, np.sqrt(square - mean**2)])

    effects = [row for variable, row in rows.items() if variable not in given]
    for row, moments in zip(effects, np.transpose(batches), strict=True):
        for key, estimates in zip(["mean", "sd"], moments, strict=True):
            row[key] = f"{estimates.mean():.6g}"
            row[f"mcse_{key}"] = f"{estimates.std(ddof=1) / BATCHES**0.5:.3g}"
    with path.open("w") as file:
        writer = csv.DictWriter(file, list(effects[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows.values())


if __name__ == "__main__":
    scales = ["sigma_y", "sigma_alpha", "sigma_beta"]
    rewrite("radon", "radon_all", [*scales, "mu_alpha", "mu_beta"], radon)
    trend = ["alpha", "beta1", "beta2", "beta3", "sigma"]
    rewrite("GLMM_Poisson", "GLMM_Poisson_data", trend, poisson_trend)
