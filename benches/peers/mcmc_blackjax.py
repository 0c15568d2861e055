"""BlackJAX on a logistic regression, whitened by the posterior's own covariance.

Elliptical slice sampling works from the prior instead, and has nothing to tune. Any step size is
tuned beforehand. Only a compiled run is timed: one chain, then 16 under vmap.
"""

import json
import sys
import time
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from one_core import keep_to_one_core

keep_to_one_core()
jax.config.update("jax_enable_x64", True)

job = json.load(sys.stdin)
name, y, pilot = job["sampler"], jnp.array(job["y"]), np.array(job["pilot"])
mean, covariance, dim = pilot.mean(axis=0), np.cov(pilot.T), pilot.shape[1]
if name == "random-walk":
    root = np.diag(np.diag(np.linalg.inv(covariance)) ** -0.5)
elif name == "elliptical-slice":
    mean, root = np.zeros(dim), 2 * np.eye(dim)
else:
    root = np.linalg.cholesky(covariance)
x = np.array(job["x"])
offset, whitened = x @ mean, x @ root


def ln_likelihood(z: Any) -> Any:
    logit = offset + whitened @ z
    return jnp.sum(y * logit - jax.nn.softplus(logit))


def ln_density(z: Any) -> Any:
    return ln_likelihood(z) - jnp.sum((mean + root @ z) ** 2) / 8


def kernel(step: Any) -> Any:
    if name == "elliptical-slice":
        return blackjax.elliptical_slice(ln_likelihood, mean=jnp.zeros(dim), cov=jnp.ones(dim))
    if name == "mala":
        return blackjax.mala(ln_density, step**2 / 2)
    if name == "hmc":
        return blackjax.hmc(ln_density, step, jnp.ones(dim), 2)
    if name == "nuts":
        return blackjax.nuts(ln_density, step, jnp.ones(dim))
    return blackjax.additive_step_random_walk.normal_random_walk(ln_density, step * jnp.ones(dim))


def chain(key: Any, start: Any, step: Any, steps: int) -> Any:
    sampler = kernel(step)

    def advance(state: Any, key: Any) -> Any:
        state, info = sampler.step(key, state)
        return state, (state.position, getattr(info, "acceptance_rate", 0.0))

    return jax.lax.scan(advance, sampler.init(start), jax.random.split(key, steps))[1]


aim, steps = {
    "mala": (0.574, 24_000),
    "hmc": (0.8, 12_000),
    "nuts": (0.8, 8_000),
    "elliptical-slice": (0.0, 16_000),
}.get(name, (0.27, 64_000))
starts = np.linalg.solve(root, (pilot[::100][:16] - mean).T).T
runs, step = [], 0.7
for chains in (1, 16):
    length = steps if chains == 1 else steps // 16
    keys = jax.random.split(jax.random.key(job["seed"]), chains)
    if chains == 1:
        trial = jax.jit(lambda key, step: chain(key, starts[0], step, 300)[1].mean())
        for i, key in enumerate(jax.random.split(jax.random.key(0), 12)):
            step *= float(np.exp(2 * (trial(key, step) - aim) / (1 + i) ** 0.5))
        run = jax.jit(lambda keys, n=length, h=step: chain(keys[0], starts[0], h, n)[0])
    else:
        run = jax.jit(
            lambda keys, n=length, h=step: jax.vmap(lambda own, start: chain(own, start, h, n)[0])(
                keys, starts
            )
        )
    compiled = run.lower(keys).compile()
    began = time.process_time()
    draws = compiled(keys).block_until_ready()
    seconds = time.process_time() - began
    blocks = np.array(draws).reshape(400, -1, dim).mean(axis=1)
    runs.append({"means": (mean + blocks @ root.T).tolist(), "seconds": seconds})
print(json.dumps(runs))
