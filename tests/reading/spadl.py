"""Saves the SPADL actions that socceraction makes of a StatsBomb match.

Usage: spadl.py EVENTS OUT
"""

import json
import shutil
import sys
from pathlib import Path

from socceraction import spadl
from socceraction.data.statsbomb import StatsBombLoader


def main() -> None:
    source, out = map(Path, sys.argv[1:])
    (out / "events").mkdir(exist_ok=True)
    shutil.copy(source, out / "events" / "1.json")
    events = StatsBombLoader(getter="local", root=str(out)).events(1)
    home = json.loads(source.read_text())[0]["team"]["id"]
    actions = spadl.statsbomb.convert_to_actions(events, home)
    actions.to_csv(out / "spadl.csv")
    named = spadl.add_names(spadl.play_left_to_right(actions, home))
    named.drop(columns=["type_id", "result_id"]).to_csv(out / "spadl-named.csv")


if __name__ == "__main__":
    main()
