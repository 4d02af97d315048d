"""Writes tables for the Rust tests to read, with kloppy, statsbombpy and pandas.

Usage: independent.py passes|frames PROVIDER OUT FILE...  or  independent.py dated|parquet TABLE OUT
"""

import json
import sys
from pathlib import Path
from unittest import mock

import pandas as pd
from kloppy import opta, sportec, statsbomb, statsperform, wyscout
from kloppy.domain import EventDataset, EventType
from statsbombpy import public, sb


def load(provider: str, files: list[str]) -> EventDataset:
    if provider == "statsbomb":
        return statsbomb.load(files[0], files[1])
    if provider == "wyscout":
        return wyscout.load(files[0])
    if provider == "sportec":
        return sportec.load_event(files[0], files[1])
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


def frames(provider: str, files: list[str], out: Path) -> None:
    """The frames that kloppy and statsbombpy give for a match, each as CSV and as Parquet."""
    dataset = load(provider, files)
    saved = {"kloppy": dataset.to_df()}
    if provider == "statsbomb":
        saved["kloppy-named"] = dataset.transform(
            to_orientation="HOME_AWAY", to_coordinate_system="statsbomb"
        ).to_df(
            "*",
            team=lambda event: event.team.name,
            player=lambda event: event.player and event.player.full_name,
            position=lambda event: event.player and str(event.player.starting_position),
        )
        events = json.loads(Path(files[0]).read_text())
        with mock.patch.object(public, "get_response", return_value=events):
            saved["statsbombpy"] = sb.events(1)
    for name, frame in saved.items():
        frame.to_csv(out / f"{name}.csv")
        frame.to_parquet(out / f"{name}.parquet")


def main() -> None:
    job, source, out, *files = sys.argv[1:]
    if job == "passes":
        passes(load(source, files)).to_json(out, orient="records")
    elif job == "frames":
        frames(source, files, Path(out))
    elif job == "dated":
        pd.read_csv(source, parse_dates=["date"], dtype={"period": "int8"}).to_parquet(out)
    else:
        pd.read_csv(source).to_parquet(out)


if __name__ == "__main__":
    main()
