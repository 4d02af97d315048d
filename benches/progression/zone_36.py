"""Why Yam's article ranks zone 36 pressed above zone 36 free, and passflow does not.

Usage: python benches/progression/zone_36.py FOLDER

Solves a bare chain on the StatsBomb files under FOLDER/events, with no code of passflow's: once on
passes, carries and shots, and once with ball receipts too.
"""

import json
import sys
from bisect import bisect_right
from pathlib import Path
from typing import Any

import numpy as np

GOAL, TURNOVER = 84, 85
ACTIONS = ("Pass", "Carry", "Shot")
KINDS = {"actions": ACTIONS, "actions and receipts": (*ACTIONS, "Ball Receipt*")}
SHOWN = {"36 free": 70, "36 pressed": 71, "31 pressed": 61}


def state(event: dict[str, Any]) -> int:
    x, y = event["location"]
    third = min(int(x // 40), 2)
    set_pieces = {"Free Kick": 76 + third, "Throw-in": 79 + third, "Corner": 82, "Penalty": 83}
    restart = event.get("pass", event.get("shot", {})).get("type", {}).get("name")
    band = bisect_right([18, 39, 60, 74, 88, 102, 114], x)
    zone = 5 * band - 2 + bisect_right([18, 30, 50, 62], y) if band else bisect_right([18, 62], y)
    return set_pieces.get(restart, 2 * zone + bool(event.get("under_pressure")))


def next_state(event: dict[str, Any], after: dict[str, Any] | None) -> int:
    if event.get("shot", {}).get("outcome", {}).get("name") == "Goal":
        return GOAL
    if after and (after["team"], after["period"]) == (event["team"], event["period"]):
        return state(after)
    return TURNOVER


def main() -> None:
    counts = {name: np.zeros((84, 86)) for name in KINDS}
    for path in Path(sys.argv[1], "events").glob("*.json"):
        events = json.loads(path.read_bytes())
        for name, kinds in KINDS.items():
            kept = [one for one in events if one["type"]["name"] in kinds and "location" in one]
            for event, after in zip(kept, [*kept[1:], None], strict=True):
                counts[name][state(event), next_state(event, after)] += 1
    for name, seen in counts.items():
        shares = seen / seen.sum(axis=1, keepdims=True)
        p_goal = np.linalg.solve(np.eye(84) - shares[:, :84], shares[:, GOAL])
        print(name, *(f"{label}: {p_goal[index]:.1%}" for label, index in SHOWN.items()), sep="  ")


if __name__ == "__main__":
    main()
