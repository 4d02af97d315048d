"""The default model in PyMC, as a statistician would write it for NUTS.

It takes the rows from a team's data.json, and nothing that passflow has worked out from them.
Levels with hundreds of observations are centred, and the rest are not.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

Data = dict[str, Any]


def indices(data: Data, name: str) -> Any:
    return np.array(data[name]) - 1


def coefficients(data: Data, module: str) -> Any:
    return pm.Normal(f"{module}_coef", data[f"{module}_prior_mean"], data[f"{module}_prior_sd"])


def effects(data: Data, name: str, *, centred: bool) -> Any:
    """A row for each level, and a column for each term."""
    sd = pm.Exponential(f"{name}_sd", np.array(data[f"{name}_sd_rate"]))
    shape = (data[f"n_{name}_levels"], data[f"n_{name}_terms"])
    if centred:
        return pm.Normal(name, 0, sd, shape=shape)
    return pm.Deterministic(name, sd * pm.Normal(f"{name}_raw", shape=shape))


def position_effects(data: Data) -> Any:
    sd = pm.Exponential("effect_sd", np.array(data["effect_sd_rate"]))
    # This is LKJ, for two terms.
    correlation = 2 * pm.Beta("effect_cor_raw", data["lkj"], data["lkj"]) - 1
    pm.Deterministic("effect_cor", pt.stacklists([[1.0, correlation], [correlation, 1.0]]))
    levels = data["n_effect_levels"]
    raw = pm.Normal("effect_raw", shape=(2, levels))
    success = correlation * raw[1] + pt.sqrt(1 - correlation**2) * raw[0]
    return pm.Deterministic("effect", pt.stack([success, raw[1]], axis=1) * sd)


def holding(data: Data) -> None:
    """Spells with the same covariates share their counts and exposures, interval by interval."""
    groups = [indices(data, f"holding_by_{group}_level") for group in ("player", "match")]
    slopes = np.array(data["holding_by_match_x"])
    cells, cell = np.unique(
        np.column_stack([*groups, slopes, data["holding_x"]]), axis=0, return_inverse=True
    )
    player, match = cells[:, :2].astype(int).T
    slopes, x = np.hsplit(cells[:, 2:], [slopes.shape[1]])
    starts = np.array(data["holding_interval_start"])
    spent = np.clip(np.array(data["seconds"])[:, None] - starts, 0, np.diff(starts, append=np.inf))
    exposure, ends = np.zeros((2, len(cells), len(starts)))
    np.add.at(exposure, cell, spent)
    np.add.at(ends, (cell, indices(data, "holding_interval")), data["ended"])

    free = pm.Normal("holding_log_hazard_ratio", 0, 2, shape=len(starts) - 1)
    reference = data["holding_reference_interval"] - 1
    log_ratio = pt.concatenate([free[:reference], [0.0], free[reference:]])
    log_rate = (
        x @ coefficients(data, "holding")
        + effects(data, "holding_by_player", centred=True)[player, 0]
        + (slopes * effects(data, "holding_by_match", centred=False)[match]).sum(axis=1)
    )
    events = ends.sum(axis=1) @ log_rate + ends.sum(axis=0) @ log_ratio
    pm.Potential("holding", events - pt.exp(log_rate) @ (exposure @ pt.exp(log_ratio)))


def success(data: Data, position: Any) -> None:
    slopes = effects(data, "success_by_match", centred=False)
    match = indices(data, "success_by_match_level")
    player = effects(data, "success_by_player", centred=False)[:, 0]
    log_odds = (
        np.array(data["success_x"]) @ coefficients(data, "success")
        + (np.array(data["success_by_match_x"]) * slopes[match]).sum(axis=1)
        + position[indices(data, "success_unit")]
        + player[indices(data, "success_by_player_level")]
    )
    pm.Bernoulli("completed", logit_p=log_odds, observed=data["completed"])


def receiver(data: Data, position: Any) -> None:
    """A row for each pass and a column for each team-mate, so that it is one fused loop."""
    # The slopes by match are on centred columns, and a shift drops out of a choice.
    assert np.ptp(np.subtract(data["receiver_x"], data["receiver_by_match_x"]), axis=0).max() < 1e-9
    first, chosen = indices(data, "receiver_first"), indices(data, "receiver_chosen")
    option = first[:-1, None] + np.arange(np.diff(first).max())
    is_there = option < first[1:, None]
    option = np.where(is_there, option, 0)
    x, pair = np.array(data["receiver_x"]), indices(data, "receiver_by_position_pair_level")
    match = indices(data, "receiver_by_match_level")[chosen]
    position_of_pair = np.zeros(pair.max() + 1, dtype=int)
    position_of_pair[pair] = indices(data, "receiver_unit")

    slopes = coefficients(data, "receiver") + effects(data, "receiver_by_match", centred=False)
    by_pair = effects(data, "receiver_by_position_pair", centred=True)[:, 0]
    by_pair += position[position_of_pair]
    utility = by_pair[pair[option].ravel()].reshape(option.shape)
    for term in range(x.shape[1]):
        utility += slopes[:, term][match][:, None] * x[option, term]
    # The chosen options enter through their sums alone.
    sums = np.zeros((data["n_receiver_by_match_levels"], x.shape[1]))
    np.add.at(sums, match, x[chosen])
    counts = np.bincount(pair[chosen], minlength=len(position_of_pair))
    totals = (pt.exp(utility) * is_there).sum(axis=1)
    pm.Potential("receiver", (sums * slopes).sum() + counts @ by_pair - pt.log(totals).sum())


def model(data: Data) -> Any:
    with pm.Model() as passing:
        position = position_effects(data)
        holding(data)
        success(data, position[:, 0])
        receiver(data, position[:, 1])
    return passing
