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
from release.interface import flags_of, public_names

RUN = {"players": 3, "level": "advanced", "width": 4, "parallel_games": 2, "horizon": 8, "minibatches": 2}


def write(path, entries):
    """One entry a line, so that a change shows as a small diff."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    write(folder / "names.json", public_names())
    write(folder / "flags.json", {command: flags_of(command) for command in COMMANDS})
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write(folder / "games.json", {case: games_of(case) for case in CASES})
        ludix.train("symbolix", out="run", steps=64, eval_games=0, quiet=True, **RUN)
        unread = shutil.ignore_patterns("checkpoints", "tensorboard", "curve.png", "best.*", ".lock")
        shutil.copytree("run", folder / "run", ignore=unread)
        resumed = ludix.train("symbolix", out="run", resume=True, steps=128, quiet=True)
        shutil.copy(resumed.latest, folder / "resumed.safetensors")
