"""BlackJAX's adaptive tempered SMC on a logistic regression, compiled as one loop.

Each stage's move is shaped by the particles' covariance. Gives each variant's log evidences and
their total time.
"""

import json
import math
import sys
import time
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
from blackjax.smc import extend_params, resampling
from blackjax.smc.waste_free import waste_free_smc

jax.config.update("jax_enable_x64", True)

job = json.load(sys.stdin)
signed = jnp.array(job["x"]) * (1 - 2 * jnp.array(job["y"]))[:, None]
dim = signed.shape[1]
PARTICLES = 1000


def ln_prior(beta: Any) -> Any:
    return -jnp.sum(beta**2) / 8


def ln_likelihood(beta: Any) -> Any:
    return -jnp.sum(jax.nn.softplus(signed @ beta))


def sampler(variant: str, covariance: Any) -> Any:
    # Three leapfrog steps that last about π/2 give nearly independent draws.
    def hmc(key: Any, state: Any, ln_density: Any, shape: Any) -> Any:
        return blackjax.hmc.build_kernel()(key, state, ln_density, 0.5, shape, 3)

    options: dict[str, Any] = {"num_mcmc_steps": 1}
    if variant == "waste-free":
        options = {"num_mcmc_steps": None, "update_strategy": waste_free_smc(PARTICLES, 10)}
    return blackjax.adaptive_tempered_smc(
        ln_prior,
        ln_likelihood,
        hmc,
        blackjax.hmc.init,
        extend_params({"shape": covariance}),
        resampling.systematic,
        0.5,
        **options,
    )


def run(variant: str, key: Any) -> Any:
    def stage(carry: Any) -> Any:
        key, state, ln_evidence = carry
        key, own = jax.random.split(key)
        covariance = jnp.cov(state.particles.T, aweights=state.weights)
        state, info = sampler(variant, covariance).step(own, state)
        return key, state, ln_evidence + info.log_likelihood_increment

    key, own = jax.random.split(key)
    state = sampler(variant, jnp.eye(dim)).init(2 * jax.random.normal(own, (PARTICLES, dim)))
    return jax.lax.while_loop(lambda c: c[1].tempering_param < 1, stage, (key, state, 0.0))[2]


results = {}
for variant in ("standard", "waste-free"):
    keys = list(jax.random.split(jax.random.key(1), job["runs"]))
    compiled = jax.jit(run, static_argnums=0).lower(variant, keys[0]).compile()
    start = time.process_time()
    values = [float(compiled(key)) for key in keys]
    seconds = time.process_time() - start
    if all(math.isfinite(value) for value in values):
        results[f"BlackJAX {variant}"] = (values, seconds)
print(json.dumps(results))
