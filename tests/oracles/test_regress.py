"""`posterity regress` on public data, against maximum likelihood, lme4 and Stan."""

import re

import arviz as az
import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf


def our_name(name):
    """Turns patsy's `C(g)[T.b]` into `g[b]`."""
    return re.sub(r"C\((\w+)\)", r"\1", name).replace("[T.", "[").replace("np.", "")


GLMS = {
    "gaussian": sm.families.Gaussian(),
    "bernoulli": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
}


@pytest.mark.parametrize(
    ("name", "family", "formula", "exposure"),
    [
        ("datasets/mtcars", "gaussian", "mpg ~ wt * hp + C(cyl)", None),
        ("ggplot2/diamonds", "gaussian", "np.log(price) ~ np.log(carat) + cut + color", None),
        ("carData/Mroz", "bernoulli", "lfp ~ k5 + age + wc + lwg + inc", None),
        ("datasets/warpbreaks", "poisson", "breaks ~ wool * tension", None),
        ("MASS/Insurance", "poisson", "Claims ~ C(District) + Group + Age", "Holders"),
        ("MASS/quine", "negative-binomial", "Days ~ Eth + Sex + Age + Lrn", None),
    ],
)
def test_default_fits_agree_with_maximum_likelihood(
    posterity, dataset, name, family, formula, exposure
):
    frame, path = dataset(name)
    if family == "bernoulli":
        frame["lfp"] = (frame.lfp == "yes").astype(int)
    if family in GLMS:
        offset = np.log(frame[exposure]) if exposure else None
        theirs = smf.glm(formula, frame, family=GLMS[family], offset=offset).fit()
    else:
        theirs = smf.negativebinomial(formula, frame).fit(disp=0, maxiter=200)
    formula = formula.replace("np.", "") + (f" + offset(log({exposure}))" if exposure else "")
    ours = posterity("regress", formula, path, "--family", family)["variables"]
    for term in theirs.params.index.drop("alpha", errors="ignore"):
        row, error = ours[our_name(term)], theirs.bse[term]
        # The posterior mean of a skewed likelihood is not its mode, and sigma is not known.
        assert abs(row["mean"] - theirs.params[term]) < 0.25 * error, term
        assert 0.93 < row["sd"] / error < 1.15, term


# The estimates that lme4 prints for its own examples (Bates, Mächler, Bolker and Walker).
LME4 = [
    (
        "sleepstudy",
        "gaussian",
        "Reaction ~ Days + (Days | Subject)",
        {"Intercept": 251.405, "Days": 10.467},
        {
            "sd(Intercept|Subject)": 24.741,
            "sd(Days|Subject)": 5.922,
            "cor(Intercept,Days|Subject)": 0.07,
            "sigma": 25.592,
        },
    ),
    (
        "Penicillin",
        "gaussian",
        "diameter ~ (1 | plate) + (1 | sample)",
        {"Intercept": 22.9722},
        {"sd(Intercept|plate)": 0.8467, "sd(Intercept|sample)": 1.9316, "sigma": 0.5499},
    ),
    (
        "Pastes",
        "gaussian",
        "strength ~ (1 | batch / cask)",
        {"Intercept": 60.0533},
        {"sd(Intercept|batch)": 1.2874, "sd(Intercept|batch:cask)": 2.9041, "sigma": 0.8234},
    ),
    (
        "cbpp",
        "binomial",
        "incidence / size ~ factor(period) + (1 | herd)",
        {"Intercept": -1.3983, "period[2]": -0.9919, "period[3]": -1.1282, "period[4]": -1.5797},
        {"sd(Intercept|herd)": 0.6421},
    ),
]


@pytest.mark.parametrize(("name", "family", "formula", "fixed", "spreads"), LME4)
def test_default_fits_agree_with_lme4(posterity, dataset, name, family, formula, fixed, spreads):
    ours = posterity("regress", formula, dataset(f"lme4/{name}")[1], "--family", family)
    for estimates, allowed in [(fixed, 0.2), (spreads, 0.7)]:
        for term, estimate in estimates.items():
            row = ours["variables"][term]
            assert abs(row["q50"] - estimate) < allowed * row["sd"], term


FAMILIES = ["gaussian", "student", "binomial", "poisson", "negative-binomial"]


@pytest.mark.parametrize(
    ("name", "family", "response", "fixed", "varying", "by", "scale"),
    [
        ("datasets/mtcars", "gaussian", "mpg", "wt * am", "0", [], 5),
        ("datasets/cars", "student", "dist", "speed", "0", [], 10),
        ("MASS/quine", "negative-binomial", "Days", "Eth + Age", "0", [], 1),
        ("MASS/Insurance", "poisson", "Claims", "Age", "1", ["District"], 1),
        ("lme4/cbpp", "binomial", "incidence", "C(period)", "1", ["herd"], 1),
        ("lme4/sleepstudy", "gaussian", "Reaction", "Days", "1 + Days", ["Subject"], 50),
        ("lme4/Penicillin", "gaussian", "diameter", "1", "1", ["plate", "sample"], 2),
        ("lme4/Pastes", "gaussian", "strength", "cask", "1", ["batch", "sample"], 2),
    ],
)
def test_the_same_priors_give_the_posterior_of_stan(
    posterity, dataset, stan, name, family, response, fixed, varying, by, scale
):
    frame, path = dataset(name)
    x, z = patsy.dmatrix(fixed, frame), patsy.dmatrix(varying, frame)
    terms = [our_name(term) for term in x.design_info.column_names]
    slopes = z.design_info.column_names
    # Priors that are tight enough to matter, so that a slip in them would show.
    means = [frame[response].mean() if scale > 1 else 0.5] + [0.1 * scale] * (len(terms) - 1)
    sds = [2 * scale] + [0.3 * scale] * (len(terms) - 1)
    priors = [f"{term}=normal({m}, {sd})" for term, m, sd in zip(terms, means, sds, strict=True)]
    priors += [f"sigma=exponential({1 / scale})"] * (scale > 1)
    priors += [f"sd=exponential({1 / scale})"] * bool(by) + ["cor=lkj(2)"] * (len(slopes) > 1)

    data = {"X": x, "Z": z, "y": frame[response], "prior_mean": means, "prior_sd": sds}
    for key, group, columns in zip("gh", by, [varying, "1"], strict=False):
        data[key] = pd.factorize(frame[group], sort=True)[0] + 1
        fixed += f" + ({columns} | {group})"
    if family == "binomial":
        data["trials"], response = frame["size"], f"{response} / size"
    if family == "poisson":
        data["shift"], fixed = np.log(frame.Holders), f"{fixed} + offset(log(Holders))"
    number = FAMILIES.index(family) + 1
    # With longer steps Stan diverges in the upper tail of a group sd, and understates its spread.
    settings = f"num_samples=2500 adapt delta={0.999 if by else 0.95}"
    _, theirs = stan(settings, family=number, rate=1 / scale, concentration=2, **data)
    options = [part for prior in priors for part in ("--prior", prior)]
    formula = f"{response} ~ {fixed}"
    ours = posterity("regress", formula, path, "--family", family, "--draws", 5000, *options)

    draws = {key: array.to_numpy() for key, array in theirs.posterior.items()}
    pairs = {term: draws["b"][..., k] for k, term in enumerate(terms)}
    pairs |= {key: draws[key][..., 0] for key in ("sigma", "nu", "shape") if key in draws}
    for k, slope in enumerate(slopes):
        pairs[f"sd({slope}|{by[0]})"] = draws["sd_g"][..., k]
        for j, level in enumerate(sorted(frame[by[0]].unique())[:3]):
            pairs[f"{slope}|{by[0]}[{level}]"] = draws["u"][..., j, k]
    if len(slopes) > 1:
        pairs[f"cor({','.join(slopes)}|{by[0]})"] = draws["L"][..., 1, 0]
    if len(by) > 1:
        pairs[f"sd(Intercept|{by[1]})"] = draws["sd_h"][..., 0]
        first = f"Intercept|{by[1]}[{frame[by[1]].min()}]"
        pairs[first] = draws["sd_h"][..., 0] * draws["z_h"][..., 0]
    # About 140 comparisons at 4.5 standard errors raise a false alarm once in a thousand runs.
    for term, values in pairs.items():
        row = ours["variables"][term]
        for figure, value in [("mean", values.mean()), ("sd", values.std())]:
            error = np.hypot(row[f"mcse_{figure}"], az.mcse(values, method=figure))
            assert abs(row[figure] - value) < 4.5 * error, (term, figure)
