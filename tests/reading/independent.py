"""Writes tables for the Rust tests to read, with kloppy and with the recipes in the docs.

Usage: independent.py passes|recipe PROVIDER OUT FILE...  or  independent.py spadl|dated TABLE OUT
"""

import re
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from kloppy import opta, statsbomb, statsperform, wyscout
from kloppy.domain import EventDataset, EventType

DOCS = Path(__file__).parents[2] / "docs" / "flat-table.md"


def recipe(name: str) -> Any:
    scope: dict[str, Any] = {}
    for code in re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL):
        exec(code, scope)  # noqa: S102
    return scope[name]


def load(provider: str, files: list[str]) -> EventDataset:
    if provider == "statsbomb":
        return statsbomb.load(files[0], files[1])
    if provider == "wyscout":
        return wyscout.load(files[0])
    if provider == "f24":
        return opta.load(f24_data=files[0], f7_data=files[1])
    return statsperform.load_event(ma3_data=files[0], ma1_data=files[1])


def passes(dataset: EventDataset) -> pd.DataFrame:
    """Each pass of periods 1 to 4, in metres by kloppy's own conversion."""
    rows = []
    for event in dataset.transform(to_orientation="ACTION_EXECUTING_TEAM").events:
        if event.event_type == EventType.PASS and event.period.id < 5:
            points = [event.coordinates, event.receiver_coordinates]
            rows.append(
                {
                    "period": event.period.id,
                    "seconds": event.timestamp.total_seconds(),
                    "player": event.player and event.player.player_id,
                    "success": event.result and event.result.is_success,
                    "points": [at and [105 * at.x, 68 * at.y] for at in points],
                }
            )
    return pd.DataFrame(rows)


def spadl(table: pd.DataFrame) -> pd.DataFrame:
    """A flat table's passes, shots and carries under SPADL's names and axes."""
    table = table[table.type.isin(["pass", "shot", "carry"])]
    names = {
        "pass goal_kick": "goalkick",
        "pass corner": "corner_crossed",
        "pass free_kick": "freekick_short",
        "pass throw_in": "throw_in",
        "shot free_kick": "shot_freekick",
        "shot penalty": "shot_penalty",
    }
    plain = table.type.replace("carry", "dribble")
    return pd.DataFrame(
        {
            "game_id": table.match_id,
            "period_id": table.period,
            "time_seconds": table.seconds,
            "team_id": table.team,
            "player_id": table.player,
            "start_x": table.x,
            "start_y": 68 - table.y,
            "end_x": table.end_x,
            "end_y": 68 - table.end_y,
            "type_name": (table.type + " " + table.restart).map(names).fillna(plain),
            "result_name": table.success.map({False: "fail"}).fillna("success"),
        }
    )


def main() -> None:
    job, source, out, *files = sys.argv[1:]
    if job == "passes":
        passes(load(source, files)).to_json(out, orient="records")
    elif job == "recipe":
        recipe("from_kloppy")(load(source, files), "1").to_parquet(out)
    elif job == "dated":
        pd.read_csv(source, parse_dates=["date"], dtype={"period": "int8"}).to_parquet(out)
    else:
        recipe("from_spadl")(spadl(pd.read_csv(source))).to_csv(out, index=False)


if __name__ == "__main__":
    main()
