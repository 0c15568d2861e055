"""Writes distributions.json: log densities and log tails to 50 digits, by mpmath.

Each row is a family, its parameters, a value, whether the case is extreme, and the logarithms of
the density, the CDF and the survival function there. Run it from any folder.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
from mpmath import exp, log, loggamma, pi

mp.mp.dps = 50
Number = Any
Density = Callable[[Number], Number]


def ln_beta(a: Number, b: Number) -> Number:
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def integrated(ln_f: Density, at: Number, mode: Number) -> tuple[Number, Number]:
    """Both tails of a density on the line with one mode, integrating away from the mode."""
    sign, top, step = (1 if at >= mode else -1), ln_f(at), mp.mpf(2) ** -40
    while ln_f(at + sign * step) > top - 1:
        step *= 2
    breaks = [0] + [step / 4**k for k in range(8, 0, -1) if step > 4**k / 4] + [step]
    while ln_f(at + sign * breaks[-1]) > top - 75:
        breaks.append(breaks[-1] * 3)
    area = mp.quad(lambda u: exp(ln_f(at + sign * u) - top), breaks, method="gauss-legendre")
    return both(top + log(area))[::-sign]


def both(ln_tail: Number) -> tuple[Number, Number]:
    return ln_tail, mp.log1p(-exp(ln_tail)) if ln_tail < -1 else log(-mp.expm1(ln_tail))


def gamma_tails(a: Number, x: Number) -> tuple[Number, Number]:
    constant = loggamma(a)
    return integrated(lambda u: a * u - exp(u) - constant, log(x), log(a))


def beta_tails(a: Number, b: Number, odds: Number) -> tuple[Number, Number]:
    constant = ln_beta(a, b)
    return integrated(
        lambda u: a * u - (a + b) * mp.log1p(exp(u)) - constant, log(odds), log(a / b)
    )


def symmetric(z: Number, ln_beyond: Number) -> tuple[Number, Number]:
    return both(ln_beyond)[:: -1 if z > 0 else 1]


def evaluate(family: str, p: list[Number], x: Number) -> tuple[Number, ...]:
    a, b, c = (p + [mp.mpf(1)] * 2)[:3]
    z = (x - a) / b if b else x
    if family.startswith("Half"):
        density, _, upper = evaluate(family[4:], [*p[:-1], mp.mpf(0), p[-1]], x)
        return density + log(2), *both(upper + log(2))[::-1]
    match family:
        case "Normal":
            return log(mp.npdf(z) / b), *symmetric(z, log(mp.ncdf(-abs(z))))
        case "LogNormal":
            density, *tails = evaluate("Normal", p, log(x))
            return density - log(x), *tails
        case "StudentT":
            z = (x - b) / c
            density = -(a + 1) / 2 * mp.log1p(z * z / a) - ln_beta(a / 2, 0.5) - log(c * a**0.5)
            return density, *symmetric(z, beta_tails(a / 2, mp.mpf(0.5), a / z**2)[0] - log(2))
        case "Cauchy":
            return -log(pi * b * (1 + z * z)), *symmetric(z, log(mp.acot(abs(z)) / pi))
        case "Laplace":
            return -abs(z) - log(2 * b), *symmetric(z, -abs(z) - log(2))
        case "Logistic":
            return log(mp.sech(z / 2) ** 2 / (4 * b)), -mp.log1p(exp(-z)), -mp.log1p(exp(z))
        case "Uniform":
            return -log(b - a), *both(log((x - a) / (b - a)))
        case "Exponential":
            return log(a) - a * x, *both(-a * x)[::-1]
        case "Gamma":
            return a * log(b * x) - b * x - log(x) - loggamma(a), *gamma_tails(a, b * x)
        case "InverseGamma":
            density, lower, upper = evaluate("Gamma", p, 1 / x)
            return density - 2 * log(x), upper, lower
        case "ChiSquared":
            return evaluate("Gamma", [a / 2, mp.mpf(0.5)], x)
        case "Beta":
            density = (a - 1) * log(x) + (b - 1) * mp.log1p(-x) - ln_beta(a, b)
            return density, *beta_tails(a, b, x / (1 - x))
        case "Weibull":
            return log(a / x) + a * log(x / b) - (x / b) ** a, *both(-((x / b) ** a))[::-1]
        case "Pareto":
            return log(b / x) + b * log(a / x), *both(b * log(a / x))[::-1]
        case "Gumbel":
            return -z - exp(-z) - log(b), *both(-exp(-z))
        case "VonMises":
            density = b * mp.cos(x - a) - log(2 * pi * mp.besseli(0, b))
            start = abs(x - a)
            breaks = [start] + [start + (pi - start) / 4**k for k in range(9, -1, -1)]
            area = mp.quad(lambda t: exp(b * (mp.cos(t) - mp.cos(start))), breaks)
            return density, *symmetric(x - a, density + log(area))
        case "Bernoulli" | "BernoulliLogit":
            return evaluate(family.replace("Bernoulli", "Binomial"), [mp.mpf(1), a], x)
        case "Binomial" | "BinomialLogit":
            odds = b / (1 - b) if family == "Binomial" else exp(b)
            density = log(mp.binomial(a, x)) + x * log(odds) - a * mp.log1p(odds)
            return density, *beta_tails(x + 1, a - x, odds)[::-1]
        case "Poisson":
            return x * log(a) - a - loggamma(x + 1), *gamma_tails(x + 1, a)[::-1]
        case "PoissonLog" | "NegativeBinomialLog":
            return evaluate(family[:-3], [exp(a), b], x)
        case "NegativeBinomial":
            density = x * log(a / (a + b)) - b * mp.log1p(a / b) - ln_beta(b, x + 1) - log(b + x)
            return density, *beta_tails(b, x + 1, b / a)
        case "Geometric":
            return log(a) + x * mp.log1p(-a), *both((x + 1) * mp.log1p(-a))[::-1]
        case "BetaBinomial":
            masses = [mp.beta(b, c + a) / mp.beta(b, c)]
            for k in range(int(a)):
                masses.append(masses[-1] * (a - k) / (k + 1) * (b + k) / (c + a - k - 1))
            lower, upper = mp.fsum(masses[: int(x) + 1]), mp.fsum(masses[int(x) + 1 :])
            return log(masses[int(x)]), *symmetric(lower - upper, log(min(lower, upper)))
    raise ValueError(family)


# A family, its parameters, and values. Those after the bar are far tails or extreme shapes.
CASES = """
Normal 1.5 2 : -7 0.3 1.6 11 | -1000 -72 76 1e100
HalfNormal 2 : 0.01 0.9 3 12 | 1e-20 200
LogNormal 0.5 0.8 : 0.05 1.1 30 | 1e-100 1e200
StudentT 3.5 1 2 : -30 0.2 1.01 9 | -1e200 1e20
StudentT 0.3 0 1 : -1e4 0.1 7 | 1e300
StudentT 150 0 1 : -5 0.4 1.7 | 300
StudentT 1e7 0 1 : | -40 0.5 1.96 1e5
StudentT 1e15 0 1 : | -3 1.7 30
HalfStudentT 4 2 : 0.01 1 20 | 1e-15 1e80
Cauchy 1 2 : -50 0.7 4 | -1e200 1e18
HalfCauchy 5 : 0.01 4 900 | 1e-18 1e250
Laplace 1 2 : -9 0.9 5 | -5000 1e9
Logistic 1 2 : -20 1.2 14 | -5000 300
Uniform -1 3 : -0.9 1.5 2.75 |
Exponential 2.5 : 0.001 0.5 8 | 1e-200 1e5
Gamma 2.5 3 : 0.01 0.7 1.3 8 | 1e-200 1000
Gamma 0.3 1 : 1e-6 0.4 1.9 2.1 15 | 1e-300 900
Gamma 120 2e-4 : 4e5 6e5 8e5 | 1 1e8
Gamma 1e-10 1 : | 1e-100 0.5 3
Gamma 9000 1 : | 8500 9000 9100 1e5
Gamma 2e4 1 : | 100 19500 20000 20300 1e6
Gamma 1e14 1 : | 9.99999e13 1.00000003e14 2e14
InverseGamma 3 2 : 0.1 0.8 40 | 1e-4 1e100
InverseGamma 1e6 3 : | 2.99e-6 3.001e-6
ChiSquared 5 : 0.2 4 30 | 1e-50 4000
Beta 2.5 4 : 0.001 0.3 0.5 0.99 | 1e-200 0.999999999999
Beta 0.4 0.7 : 1e-5 0.45 0.999 | 1e-300
Beta 150 3 : 0.9 0.98 0.999 | 0.04 1e-100
Beta 1e-8 2e-8 : | 1e-50 0.3 0.9
Beta 1e-9 50 : | 1e-7 0.01 0.2
Beta 3 1e12 : | 1e-15 3e-12 1e-9
Beta 9000 1e10 : | 8.9e-7 9.01e-7
Beta 2e7 6e7 : | 0.2 0.24999 0.25005 0.9
Beta 4e12 1e12 : | 0.7999999 0.800001
Weibull 1.7 2 : 0.01 1.5 9 | 1e-250 1e5
Weibull 1e5 2 : | 1.9999 2.00002
Pareto 2 3.5 : 2.001 3 100 | 1e300
Gumbel 1 2 : -4 1.3 25 | -40 5000
VonMises 0.5 2 : -2.5 0.4 2 3.5 |
VonMises 0 30 : -1 0.1 3 |
VonMises 0 1e8 : | -0.5 1e-4
Bernoulli 0.3 : 0 |
Bernoulli 1e-12 : | 0
BernoulliLogit -1.2 : 0 |
BernoulliLogit 40 : | 0
Binomial 20 0.3 : 0 5 7 19 |
Binomial 400 0.6 : 200 240 270 | 0
Binomial 1e12 0.25 : | 2.5e11 250001000000 10
Binomial 1e15 1e-14 : | 0 9 100
BinomialLogit 20 0.7 : 0 13 19 |
BinomialLogit 10 -900 : | 3
Poisson 3.7 : 0 3 4 15 | 500
Poisson 450 : 400 450 520 | 0
Poisson 1e15 : | 999999900000000 1e15
PoissonLog 2 : 0 7 20 |
NegativeBinomial 5 2.5 : 0 4 40 | 1e5
NegativeBinomial 5 1e16 : | 0 7 60
NegativeBinomial 1e9 0.01 : | 0 1e6 1e12
NegativeBinomialLog 3 120 : 5 20 45 |
Geometric 0.2 : 0 3 60 |
Geometric 1e-12 : | 0 1e13
BetaBinomial 12 2 3.5 : 0 5 11 |
BetaBinomial 90 0.4 0.6 : 0 40 89 |
BetaBinomial 10 1e16 3e16 : | 0 3 9
BetaBinomial 9000 30 20 : | 3 2500 5400 8990
"""

rows = []
for line in CASES.strip().splitlines():
    head, values = line.split(":")
    name, *words = head.split()
    parameters = [float(word) for word in words]
    for is_far, part in enumerate(values.split("|")):
        for value in map(float, part.split()):
            exact = evaluate(name, [mp.mpf(q) for q in parameters], mp.mpf(value))
            rows.append([name, parameters, value, bool(is_far), [float(y) for y in exact]])
text = "[\n" + ",\n".join(json.dumps(row) for row in rows) + "\n]\n"
Path(__file__).with_suffix(".json").write_text(text)
