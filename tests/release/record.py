"""Record a release for test_release.py, from a checkout of it: python -m release.record FOLDER"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import ludix
from ludix.cli.commands import COMMANDS
from release.behaviour import CASES, games_of
from release.interface import documented_names, flags_of

SMALL = {"parallel_games": 2, "horizon": 8, "minibatches": 2, "eval_games": 0, "threads": 1, "quiet": True}
LEAGUE = {"self": 0.2, "past": 0.5, "greedy": 0.2, "pretrained": 0.1}
IN_CAPITALS = {"Tactician": 0.5, "greedy": 0.3, "self": 0.2}
RUNS = {
    "default": ("symbolix", {}),
    "default-league": ("symbolix", {"width": 2, "players": 3, "shaping": 0.1, "opponents": IN_CAPITALS}),
    "td": ("symbolix", {"algorithm": "td", "width": 32, "level": "advanced"}),
    "league": ("hexrot", {"width": 4, "opponents": LEAGUE}),
    "td-league": ("hexrot", {"algorithm": "td", "width": 4, "opponents": {"past": 0.7, "random": 0.3}}),
    "cnn": ("symbolix", {"network": "cnn", "width": 4, "shaping": 0.25, "symmetries": True, "players": 3}),
    "flat_values": ("hexrot", {"algorithm": "td", "network": "flat_values", "width": 4, "max_card": 3}),
}


def write(path, entries):
    """One entry a line, so that a change shows as a small diff."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def store_run(folder, name, game, values):
    """Store a run that was stopped half way."""
    values = SMALL | values | {"steps": 128, "checkpoint_every": 32, "seed": 3}
    ludix.train(game, out=name, callback=lambda row: row["steps"] < 64, **values)
    unread = ["tensorboard", "curve.png", "best.*", ".lock"]
    unread += [] if "past" in values.get("opponents", ()) else ["checkpoints"]
    shutil.copytree(name, folder / "stopped" / name, ignore=shutil.ignore_patterns(*unread))


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True)
    write(folder / "names.json", documented_names())
    write(folder / "flags.json", {command: flags_of(command) for command in COMMANDS})
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write(folder / "games.json", {case: games_of(case) for case in CASES})
        ludix.evaluate("hexrot", "greedy", "random", games=2, record=folder / "evaluation.jsonl")
        for name, (game, values) in RUNS.items():
            store_run(folder, name, game, values)
