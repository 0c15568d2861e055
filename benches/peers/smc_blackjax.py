"""BlackJAX's adaptive tempered SMC on a logistic regression, compiled as one loop.

Each stage's move is shaped by the particles' mean and covariance. Gives each variant's log
evidences and their total time.
"""

import json
import math
import sys
import time
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
from blackjax.smc import resampling
from blackjax.smc.waste_free import waste_free_smc
from one_core import keep_to_one_core

keep_to_one_core()
jax.config.update("jax_enable_x64", True)

job = json.load(sys.stdin)
signed = jnp.array(job["x"]) * (1 - 2 * jnp.array(job["y"]))[:, None]
dim = signed.shape[1]
PARTICLES = 1000

# The steps and step size of HMC, or None for independent proposals from a Student's t.
Move = tuple[int, float] | None
FREEDOM = 10
# Of ten settings of HMC, none beat these by more than the noise.
VARIANTS: dict[str, tuple[bool, Move]] = {
    "standard, HMC": (False, (2, 0.45)),
    "waste-free, HMC": (True, (3, 0.5)),
    "standard, independent": (False, None),
    "waste-free, independent": (True, None),
}


def ln_prior(beta: Any) -> Any:
    return -jnp.sum(beta**2) / 8


def ln_likelihood(beta: Any) -> Any:
    return -jnp.sum(jax.nn.softplus(signed @ beta))


def sampler(variant: str, mean: Any, covariance: Any) -> Any:
    is_waste_free, move = VARIANTS[variant]
    root = jnp.linalg.cholesky(covariance)
    whiten = jnp.linalg.inv(root)

    def propose(key: Any) -> Any:
        z = jax.random.normal(key, (dim + FREEDOM,))
        return mean + root @ z[:dim] / jnp.sqrt(jnp.mean(z[dim:] ** 2))

    def ln_proposal(_: Any, to: Any) -> Any:
        distance = jnp.sum((whiten @ (to.position - mean)) ** 2)
        return -0.5 * (FREEDOM + dim) * jnp.log(FREEDOM + distance)

    def step(key: Any, state: Any, ln_density: Any) -> Any:
        if move is None:
            return blackjax.irmh.build_kernel()(key, state, ln_density, propose, ln_proposal)
        return blackjax.hmc.build_kernel()(key, state, ln_density, move[1], covariance, move[0])

    options: dict[str, Any] = {"num_mcmc_steps": 1 if move else 2}
    if is_waste_free:
        options = {"num_mcmc_steps": None, "update_strategy": waste_free_smc(PARTICLES, 10)}
    init = blackjax.hmc.init if move else blackjax.irmh.init
    return blackjax.adaptive_tempered_smc(
        ln_prior, ln_likelihood, step, init, {}, resampling.systematic, 0.5, **options
    )


def run(variant: str, key: Any) -> Any:
    def stage(carry: Any) -> Any:
        key, state, ln_evidence = carry
        key, own = jax.random.split(key)
        covariance = jnp.cov(state.particles.T, aweights=state.weights)
        mean = state.weights @ state.particles
        state, info = sampler(variant, mean, covariance).step(own, state)
        return key, state, ln_evidence + info.log_likelihood_increment

    key, own = jax.random.split(key)
    particles = 2 * jax.random.normal(own, (PARTICLES, dim))
    state = sampler(variant, jnp.zeros(dim), jnp.eye(dim)).init(particles)
    return jax.lax.while_loop(lambda c: c[1].tempering_param < 1, stage, (key, state, 0.0))[2]


results = {}
for variant in VARIANTS:
    keys = list(jax.random.split(jax.random.key(1), job["runs"]))
    compiled = jax.jit(run, static_argnums=0).lower(variant, keys[0]).compile()
    start = time.process_time()
    values = [float(compiled(key)) for key in keys]
    seconds = time.process_time() - start
    if all(math.isfinite(value) for value in values):
        results[f"BlackJAX {variant}"] = (values, seconds)
print(json.dumps(results))
