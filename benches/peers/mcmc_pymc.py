"""PyMC on a model with discrete unknowns. Only the draws after tuning are timed."""

import json
import sys
import time
from typing import Any

import numpy as np
import pymc as pm

job = json.load(sys.stdin)
y = np.array(job["y"])
tune, draws = 500, 4000 if job["model"] == "change point" else 1000
clock: list[float] = []


def note_time(**_: Any) -> None:
    clock.append(time.process_time())


with pm.Model():
    if job["model"] == "change point":
        kept = ["last", "levels", "sd"]
        last = pm.DiscreteUniform("last", 0, len(y) - 2)
        levels = pm.Normal("levels", 900, 300, shape=2)
        level = pm.math.switch(np.arange(len(y)) > last, levels[1], levels[0])
        pm.Normal("y", level, pm.HalfNormal("sd", 300), observed=y)
    else:
        kept = ["mean", "sd"]
        spread = pm.HalfNormal("sd", 5) * (1 + 4 * pm.Bernoulli("z", 0.1, shape=len(y)))
        pm.Normal("y", pm.Normal("mean", 0, 5), spread, observed=y)
    posterior = pm.sample(
        draws,
        tune=tune,
        chains=1,
        random_seed=job["seed"],
        progressbar=False,
        compute_convergence_checks=False,
        callback=note_time,
    ).posterior

values = np.hstack([posterior[name].values.reshape(draws, -1) for name in kept])
means = values.reshape(500, -1, values.shape[1]).mean(axis=1)
print(json.dumps([{"means": means.tolist(), "seconds": clock[-1] - clock[tune - 1]}]))
