"""emcee on a logistic regression, vectorised over walkers that start at posterior draws."""

import json
import sys
import time

import emcee
import numpy as np

job = json.load(sys.stdin)
x, y, pilot = np.array(job["x"]), np.array(job["y"]), np.array(job["pilot"])
signed = (x * (1 - 2 * y)[:, None]).T


def ln_density(beta: np.ndarray) -> np.ndarray:
    # Without AVX-512, log1p is much slower than log.
    return -np.log(1 + np.exp(beta @ signed)).sum(axis=1) - (beta**2).sum(axis=1) / 8


np.random.seed(job["seed"])
walkers, steps, dim = 64, 4000, x.shape[1]
move = emcee.moves.StretchMove() if "stretch" in job["sampler"] else emcee.moves.DEMove()
sampler = emcee.EnsembleSampler(walkers, dim, ln_density, moves=move, vectorize=True)
began = time.process_time()
sampler.run_mcmc(pilot[::100][:walkers], steps)
seconds = time.process_time() - began
means = sampler.get_chain().reshape(500, -1, dim).mean(axis=1)
print(json.dumps([{"means": means.tolist(), "seconds": seconds}]))
