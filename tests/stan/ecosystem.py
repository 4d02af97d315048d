"""Checks that other people's tools read a fit. ecosystem.rs runs each in the fit's folder."""

import json
import sys
from pathlib import Path

import arviz
import bridgestan
import cmdstanpy
import numpy as np
import pandas as pd


def summary(module: str) -> pd.DataFrame:
    return pd.read_csv("summary.csv").query(f"module == '{module}'").set_index("term")


def draws() -> None:
    fit = cmdstanpy.from_csv("draws")
    assert (fit.chains, fit.stan_variable("success_coef").shape[1]) == (4, 8)
    ours = summary("success").loc["air"]
    np.testing.assert_allclose(fit.stan_variable("success_coef")[:, 5].mean(), ours["mean"], 1e-9)
    data = arviz.from_cmdstanpy(fit)
    theirs = arviz.summary(data, var_names=["success_coef"], round_to="none").iloc[5]
    np.testing.assert_allclose(
        theirs[["mean", "sd", "ess_bulk", "r_hat"]].astype(float),
        ours[["mean", "sd", "ess_bulk", "rhat"]].astype(float),
        1e-3,
    )


def cmdstan(executable: str) -> None:
    fit = cmdstanpy.CmdStanModel(exe_file=executable).sample(
        "data.json", chains=2, seed=1, show_progress=False
    )
    theirs = fit.summary().filter(like="holding_coef", axis=0)
    ours = summary("holding")
    error = np.hypot(theirs["MCSE"].to_numpy(), ours["sd"] / np.sqrt(ours["ess_bulk"]))
    assert len(ours) == 13
    assert (abs(theirs["Mean"].to_numpy() - ours["mean"]) < 4 * error).all()


def library(path: str, native_json: str) -> None:
    native = json.loads(native_json)
    model = bridgestan.StanModel(path, Path("data.json").read_text())
    point = np.array(native["point"])
    _, gradient = model.log_density_gradient(point)
    np.testing.assert_allclose(gradient, native["gradient"], rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(model.param_unconstrain(model.param_constrain(point)), point, 1e-9)
    assert "success_coef.6" in model.param_names(include_tp=True)


if __name__ == "__main__":
    {"draws": draws, "cmdstan": cmdstan, "bridgestan": library}[sys.argv[1]](*sys.argv[2:])
