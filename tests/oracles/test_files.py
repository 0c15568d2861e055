"""Draws files pass both ways between Posterity and the Stan tools."""

from urllib.parse import unquote

import arviz as az
import cmdstanpy
import numpy as np
import pytest


def figures(draws):
    return {
        "mean": draws.mean(),
        "sd": draws.std(ddof=1),
        "q5": np.quantile(draws, 0.05),
        "q50": np.median(draws),
        "q95": np.quantile(draws, 0.95),
        "mcse_mean": az.mcse(draws, method="mean"),
        "mcse_sd": az.mcse(draws, method="sd"),
        "ess_bulk": az.ess(draws, method="bulk"),
        "ess_tail": az.ess(draws, method="tail", prob=(0.05, 0.95)),
        "rhat": az.rhat(draws),
    }


def loo_on_our_tails(theirs):
    """ArviZ's LOO, with the efficiency that gives each observation the Pareto tail that we take.

    Left alone, it rounds the tail's length down and includes draws that tie with the cutoff.
    """
    count = theirs.posterior.sizes["chain"] * theirs.posterior.sizes["draw"]
    sizes = az.ess(theirs, method="mean").data_vars.values()
    efficiency = np.hstack([np.ravel(size) for size in sizes]).mean() / count
    length = int(np.ceil(3 * np.sqrt(count / efficiency)))
    found = []
    for i, values in enumerate(theirs.log_likelihood.log_lik.to_numpy().reshape(count, -1).T):
        tail = np.sum(values < np.sort(values)[length])
        found.append(az.loo_i(i, theirs, reff=9 * count / (tail + 0.5) ** 2))
    elpd = np.array([one.elpd for one in found])
    return {
        "elpd": elpd.sum(),
        "se": np.sqrt(len(elpd)) * elpd.std(),
        "p": sum(one.p for one in found),
        "max_k": max(one.pareto_k.item() for one in found),
    }


def assert_agree(ours, theirs):
    """Every variable that ArviZ read has our figures, and LOO and the divergences agree."""
    for base, array in theirs.posterior.items():
        for index in np.ndindex(array.shape[2:]):
            brackets = f"[{','.join(str(i + 1) for i in index)}]" if index else ""
            row = ours["variables"].pop(unquote(base) + brackets)
            draws = array.to_numpy()[(..., *index)]
            if draws.std() == 0:
                assert row["rhat"] is None
                continue
            for key, value in figures(draws).items():
                assert row[key] == pytest.approx(np.ravel(value)[0], rel=1e-6), (row["name"], key)
    assert all(name.startswith("log_lik[") for name in ours["variables"])
    expected = loo_on_our_tails(theirs)
    assert ours["loo"] == pytest.approx({k: float(v) for k, v in expected.items()}, rel=1e-6)
    # ArviZ leaves saved warm-up among the sampler's statistics.
    diverging = theirs.sample_stats.diverging[:, -theirs.posterior.sizes["draw"] :]
    assert ours["divergences"] == diverging.sum()


def test_arviz_and_cmdstanpy_read_our_files(posterity, dataset, tmp_path):
    frame, path = dataset("lme4/sleepstudy")
    frame["=1+1"] = np.sin(frame.index)
    frame["arm"] = np.where(frame.index % 3, 'a, "b"', "<é>")
    frame.rename(columns={"Days": "Days.Awake"}).to_csv(path, index=False)
    formula = "Reaction ~ Days.Awake * arm + `=1+1` + (Days.Awake | Subject)"
    ours = posterity("regress", formula, path, "--loo", "--output", tmp_path / "fit")

    fit = cmdstanpy.from_output_files(tmp_path / "fit")
    assert fit.chains == 4
    assert fit.stan_variable("sigma").mean() == pytest.approx(ours["variables"]["sigma"]["mean"])
    assert fit.stan_variable("log_lik").shape[1] == len(frame)

    assert "cor(Intercept,Days.Awake|Subject)" in ours["variables"]
    assert_agree(ours, az.from_cmdstanpy(fit, log_likelihood="log_lik"))


@pytest.mark.parametrize("settings", ["", "save_warmup=true thin=2 algorithm=hmc metric=dense_e"])
def test_we_read_what_cmdstan_wrote(posterity, dataset, stan, settings):
    frame, _ = dataset("datasets/mtcars")
    x = np.column_stack([np.ones(len(frame)), frame.wt - 3, frame.qsec - 18])
    data = {"X": x, "y": frame.mpg, "prior_mean": [20, 0, 0], "prior_sd": [10] * 3}
    files, theirs = stan(settings, family=1, rate=0.1, **data)
    assert_agree(posterity("diagnose", *files), theirs)
