"""CPU time and peak memory of reading a season, beside kloppy's CPU time on the same matches.

Usage: python benches/reading.py PASSFLOW FOLDER TEAM

FOLDER is a StatsBomb or Wyscout v2 season with one file for each match under events/. passflow is
timed as a whole process, from the files to TEAM's rows. kloppy is timed on its `load` alone.
"""

import io
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from kloppy import statsbomb, wyscout

RUNS = 5
KLOPPY_MATCHES = 10


def run_passflow(command: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("passflow failed")
    wall = time.perf_counter() - start
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def kloppy_loader(folder: Path, path: Path) -> Callable[[], object]:
    lineups = folder / "lineups" / path.name
    if lineups.exists():
        return lambda: statsbomb.load(str(path), str(lineups))
    # kloppy wants a Wyscout match's teams and players beside its events, and codes for names.
    events = json.loads(path.read_bytes())["events"]
    teams, players = (
        {entry["wyId"]: entry for entry in json.loads((folder / name).read_bytes())}
        for name in ("teams.json", "players.json")
    )
    squads: dict[int, set[int]] = {}
    for event in events:
        event.update(eventName=event["eventId"], subEventName=event["subEventId"])
        squads.setdefault(event["teamId"], set()).add(event["playerId"])
    whole = {
        "events": events,
        "teams": {team: {"team": teams[team]} for team in squads},
        "players": {
            team: [{"player": players[one]} for one in squad if one in players]
            for team, squad in squads.items()
        },
    }
    text = json.dumps(whole).encode()
    return lambda: wyscout.load(io.BytesIO(text), data_version="V2")


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    passflow, name, team = sys.argv[1:]
    folder = Path(name)
    files = sorted((folder / "events").glob("*.json"))
    command = [passflow, "init", name, "--team", team, "--quiet"]
    theirs = statistics.median(
        cpu_seconds(kloppy_loader(folder, path)) for path in files[:KLOPPY_MATCHES]
    )
    print(f"{len(files)} matches; kloppy, on one thread: {1000 * theirs:.0f} ms a match")
    for threads in sorted({1, os.cpu_count() or 1}):
        runs = [run_passflow([*command, f"--threads={threads}"]) for _ in range(RUNS)]
        wall, cpu, megabytes = map(statistics.median, zip(*runs, strict=True))
        ours = cpu / len(files)
        print(
            f"{threads} threads: {1000 * ours:.2f} ms of CPU a match (1/{theirs / ours:.0f}), "
            f"{wall:.2f} s in all, {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
