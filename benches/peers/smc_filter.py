"""Times a bootstrap filter on stochastic volatility, in `particles` or compiled by JAX."""

import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from one_core import keep_to_one_core

keep_to_one_core()
name, (level, persistence, step_sd), count, threshold, returns = json.load(sys.stdin)
initial_sd = step_sd / math.sqrt(1 - persistence**2)
LN_2PI = math.log(2 * math.pi)


def with_particles() -> list[Callable[[], float]]:
    """The model is written out in NumPy, which is faster than the package's distributions."""
    import particles

    rng = np.random.default_rng(1)

    class Bootstrap(particles.FeynmanKac):
        def M0(self, n: int) -> Any:
            return rng.normal(level, initial_sd, n)

        def M(self, t: int, x: Any) -> Any:
            return persistence * x + rng.normal(level * (1 - persistence), step_sd, len(x))

        def logG(self, t: int, before: Any, x: Any) -> Any:
            return -0.5 * (returns[t] ** 2 * np.exp(-x) + x + LN_2PI)

    def run() -> float:
        model = Bootstrap(len(returns))
        smc = particles.SMC(fk=model, N=count, ESSrmin=threshold, collect="off")
        smc.run()
        return float(smc.logLt)

    return [run]


def with_jax() -> list[Callable[[], float]]:
    """One filter for each of two generators. Systematic resampling takes linear time."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def resample(key: Any, x: Any, weights: Any) -> Any:
        ends = (jnp.cumsum(weights) * count + jax.random.uniform(key)).astype(jnp.int32)
        ancestors = jnp.cumsum(jnp.zeros(count, jnp.int32).at[ends].add(1, mode="drop"))
        return x[ancestors], jnp.full(count, -math.log(count))

    def step(carry: Any, given: Any) -> Any:
        (x, ln_weights), (key, y) = carry, given
        ln_weights = ln_weights - 0.5 * (y * y * jnp.exp(-x) + x + LN_2PI)
        top = ln_weights.max()
        weights = jnp.exp(ln_weights - top)
        total = weights.sum()
        ln_total = top + jnp.log(total)
        if threshold == 1:
            x, ln_weights = resample(key[0], x, weights / total)
        else:
            x, ln_weights = jax.lax.cond(
                total**2 < threshold * count * (weights @ weights),
                lambda: resample(key[0], x, weights / total),
                lambda: (x, ln_weights - ln_total),
            )
        x = level + persistence * (x - level) + step_sd * jax.random.normal(key[1], (count,))
        return (x, ln_weights), ln_total

    @jax.jit
    def run(key: Any, series: Any) -> Any:
        first, rest = jax.random.split(key)
        x = level + initial_sd * jax.random.normal(first, (count,))
        given = (jax.random.split(rest, (len(returns), 2)), series)
        return jax.lax.scan(step, (x, jnp.full(count, -math.log(count))), given)[1].sum()

    def using(generator: str) -> Callable[[], float]:
        key, series = jax.random.key(1, impl=generator), jnp.array(returns)
        return lambda: float(run(key, series))

    return [using("threefry2x32"), using("rbg")]


timings = []
for run in (with_particles() if name == "particles" else with_jax()) * 3:
    start = time.process_time()
    ln_likelihood = run()
    timings.append((time.process_time() - start, ln_likelihood))
print(json.dumps(min(timings)))
