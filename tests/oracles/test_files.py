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
        "ess_tail": az.ess(draws, method="tail"),
        "rhat": az.rhat(draws),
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
    loo = az.loo(theirs, pointwise=True)
    expected = {"elpd": loo.elpd_loo, "se": loo.se, "p": loo.p_loo, "max_k": loo.pareto_k.max()}
    assert ours["loo"] == pytest.approx({k: float(v) for k, v in expected.items()}, rel=1e-6)
    assert ours["divergences"] == theirs.sample_stats.diverging.sum()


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

    files = sorted(map(str, (tmp_path / "fit").glob("*.csv")))
    assert "cor(Intercept,Days.Awake|Subject)" in ours["variables"]
    assert_agree(ours, az.from_cmdstan(files, log_likelihood="log_lik"))


@pytest.mark.parametrize("settings", ["", "save_warmup=true thin=2 algorithm=hmc metric=dense_e"])
def test_we_read_what_cmdstan_wrote(posterity, dataset, stan, settings):
    frame, _ = dataset("datasets/mtcars")
    x = np.column_stack([np.ones(len(frame)), frame.wt - 3, frame.qsec - 18])
    data = {"X": x, "y": frame.mpg, "prior_mean": [20, 0, 0], "prior_sd": [10] * 3}
    files = stan(settings, family=1, rate=0.1, **data)
    theirs = az.from_cmdstan(files, log_likelihood="log_lik")
    assert_agree(posterity("diagnose", *files), theirs)
