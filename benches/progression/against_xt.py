"""`passflow progression` beside socceraction's 16 x 12 expected threat (xT).

Usage: python benches/progression/against_xt.py PASSFLOW FOLDER [speed] [skill] [reliability]

FOLDER is a StatsBomb or Wyscout v2 season with one file for each match under events/. Converting
it takes socceraction some minutes; with XT_ACTIONS set, the result is kept in that file.
"""

import contextlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from socceraction import spadl
from socceraction.data.statsbomb import StatsBombLoader
from socceraction.data.wyscout import WyscoutLoader
from socceraction.xthreat import ExpectedThreat

FOLDS = 5
TIMED_MATCHES = 20
RUNS = 3
MIN_MINUTES = 900
CHAINS = {memory: ["--memory", memory] for memory in ("simple", "second-order", "action")}
ON_XTS_GRID = {"action, 16 x 12": ["--memory", "action", "--grid", "16x12"]}


@dataclass
class Season:
    passflow: str
    folder: Path
    scratch: Path
    home_teams: dict[int, int]
    """By match, in the order of play."""

    def run(self, matches: list[int], out: str, *flags: str) -> Path:
        """Runs passflow on some matches, and gives the folder of its results."""
        files = [self.folder / "events" / f"{match}.json" for match in matches]
        beside = [path for path in self.folder.iterdir() if path.name != "events"]
        data = [f"--data={path}" for path in files + beside]
        results = self.scratch / out
        command = [self.passflow, "progression", "--quiet", f"--out={results}", *data, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return results

    def convert(self, matches: list[int]) -> pd.DataFrame:
        if (self.folder / "lineups").exists():
            provider, loader = spadl.statsbomb, StatsBombLoader("local", str(self.folder))
        else:
            feeds = {"events": "events/{game_id}.json"}
            provider, loader = spadl.wyscout, WyscoutLoader(str(self.folder), "local", feeds)

        def actions(match: int) -> pd.DataFrame:
            home = self.home_teams[match]
            converted = provider.convert_to_actions(loader.events(match), home)
            return spadl.play_left_to_right(converted, home)

        return pd.concat(map(actions, matches), ignore_index=True)

    def all_converted(self) -> pd.DataFrame:
        kept = Path(os.environ.get("XT_ACTIONS", self.scratch / "actions.pickle"))
        if not kept.exists():
            self.convert(list(self.home_teams)).to_pickle(kept)
        return pd.read_pickle(kept)


def fit_xt(actions: pd.DataFrame) -> ExpectedThreat:
    with contextlib.redirect_stdout(None):
        return ExpectedThreat(l=16, w=12).fit(actions)


def speed(season: Season) -> None:
    """CPU time a match. xT's fit costs about the same at any size, so it is timed on them all."""
    matches = list(season.home_teams)
    start = time.process_time()
    season.convert(matches[:TIMED_MATCHES])
    converting = (time.process_time() - start) / len(matches[:TIMED_MATCHES])
    actions = season.all_converted()
    start = time.process_time()
    fit_xt(actions).rate(actions)
    theirs = converting + (time.process_time() - start) / len(matches)
    print(f"socceraction: {1000 * theirs:.0f} ms a match, {1000 * converting:.0f} ms to convert")

    def cpu_seconds(flags: list[str]) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        season.run(matches, "timed", *flags)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    for name, flags in CHAINS.items():
        ours = statistics.median(cpu_seconds(flags) for _ in range(RUNS)) / len(matches)
        print(f"passflow, {name}: {1000 * ours:.1f} ms a match (1/{theirs / ours:.0f})")


def xt_forecasts(model: ExpectedThreat, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """xT where each action starts, recalibrated in two ways to passflow's possessions."""

    def threat(actions: pd.DataFrame) -> pd.Series:
        # xT's first row is the attacker's left, where passflow's y starts.
        row = (actions.y * model.w / 68).astype(int).clip(upper=model.w - 1)
        column = (actions.x * model.l / 105).astype(int).clip(upper=model.l - 1)
        return pd.Series(model.xT[row, column], actions.index)

    def log_threat(actions: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"xt": np.log(threat(actions).clip(lower=1e-4))})

    logistic = LogisticRegression(C=1e6).fit(log_threat(train), train.ends_in_goal)
    isotonic = IsotonicRegression(y_min=1e-3, y_max=0.99, out_of_bounds="clip")
    isotonic.fit(threat(train), train.ends_in_goal.astype(float))
    forecasts = {
        "base rate": train.ends_in_goal.mean(),
        "xT, logistic": logistic.predict_proba(log_threat(test))[:, 1],
        "xT, isotonic": isotonic.predict(threat(test)),
    }
    return pd.DataFrame(forecasts, test.index)


def skill(season: Season) -> None:
    """Cross-validation by match. Every model forecasts the same actions."""
    matches, converted = list(season.home_teams), season.all_converted()
    actions = pd.read_csv(season.run(matches, "all", "--actions") / "actions.csv")
    few_draws = season.scratch / "few-draws.toml"
    few_draws.write_text("progression.draws = 100")
    folds = []
    for fold in range(FOLDS):
        held_out = matches[fold::FOLDS]
        is_test = actions.match_id.isin(held_out)
        model = fit_xt(converted[~converted.game_id.isin(held_out)])
        forecasts = xt_forecasts(model, actions[~is_test], actions[is_test])
        for name, flags in (CHAINS | ON_XTS_GRID).items():
            train = [match for match in matches if match not in held_out]
            chain = season.run(train, "train", str(few_draws), *flags)
            rated = season.run(held_out, "test", str(few_draws), f"--chain={chain}", "--actions")
            forecasts[name] = pd.read_csv(rated / "actions.csv").p_goal.to_numpy()
        folds.append(forecasts)
    forecasts = pd.concat(folds).sort_index()
    misses = forecasts.sub(actions.ends_in_goal.astype(float), axis=0).abs()
    subsets = {"all actions": actions.match_id.notna(), "open play": actions.restart.isna()}
    for subset, kept in subsets.items():
        for score, losses in {"log loss": -np.log1p(-misses), "Brier": misses**2}.items():
            print(f"\n{score}, {kept.sum()} actions ({subset})")
            print_scores(losses[kept], actions.match_id[kept])


def print_scores(losses: pd.DataFrame, matches: pd.Series) -> None:
    """Each mean, and its gap to the better xT with a standard error clustered by match."""
    best_xt = losses.filter(like="xT").mean().idxmin()
    gaps = losses.sub(losses[best_xt], axis=0)
    errors = ((gaps - gaps.mean()).groupby(matches).sum() ** 2).sum() ** 0.5 / len(gaps)
    table = {"mean": losses.mean(), "gap to xT": gaps.mean(), "standard error": errors}
    print(pd.DataFrame(table).to_string(float_format="{:.6f}".format))


def reliability(season: Season) -> None:
    """The correlation of outfield players' ratings per 90 in their odd and even appearances."""
    converted = season.all_converted()
    converted["xt"] = fit_xt(converted).rate(converted)
    by_appearance = converted.groupby(["player_id", "game_id"]).xt.sum()
    keys = ["player_id", "team"]
    for name, flags in CHAINS.items():
        results = season.run(list(season.home_teams), "all", *flags)
        players = pd.read_csv(results / "players.csv").set_index(keys)
        players = players[(players.minutes >= MIN_MINUTES) & (players.position != "GK")]
        rows = pd.read_csv(results / "appearances.csv")
        rows = rows.join(by_appearance, on=["player_id", "match_id"]).fillna({"xt": 0})
        rows["moves"] = rows.passes + rows.carries
        rows["half"] = rows.groupby(keys).cumcount() % 2
        measures = ["contribution", "contribution_without_shots", "moves", "xt"]
        sums = rows.groupby([*keys, "half"])[[*measures, "minutes"]].sum()
        print(f"\n{name}, {len(players)} players: overall, and within positions")
        for measure in measures:
            rates = (sums[measure] / sums.minutes).unstack().loc[players.index]
            centred = rates - rates.groupby(players.position).transform("mean")
            print(f"{measure:28}{rates[0].corr(rates[1]):6.2f}{centred[0].corr(centred[1]):6.2f}")


def home_teams(folder: Path) -> dict[int, int]:
    fixtures = []
    for path in [*folder.glob("matches/**/*.json"), *folder.glob("matches*.json")]:
        for one in json.loads(path.read_bytes()):
            if "wyId" in one:
                sides = {team["side"]: team["teamId"] for team in one["teamsData"].values()}
                fixtures.append((one["dateutc"], one["wyId"], sides["home"]))
            else:
                home = one["home_team"]["home_team_id"]
                fixtures.append((one["match_date"], one["match_id"], home))
    present = {path.stem for path in (folder / "events").iterdir()}
    return {match: home for _, match, home in sorted(fixtures) if str(match) in present}


def main() -> None:
    warnings.simplefilter("ignore")
    passflow, name, *wanted = sys.argv[1:]
    folder = Path(name).resolve()
    parts = {"speed": speed, "skill": skill, "reliability": reliability}
    with tempfile.TemporaryDirectory() as scratch:
        for part in wanted or parts:
            parts[part](Season(passflow, folder, Path(scratch), home_teams(folder)))


if __name__ == "__main__":
    main()
