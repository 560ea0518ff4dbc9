"""The tests and the playthrough tool that come in OpenSpiel's wheel, on both games and every task."""

import re
import subprocess
import sys

import pyspiel
import pytest
from absl import flags
from open_spiel.python.algorithms import generate_playthrough

import ludix
import ludix.openspiel

NAMES = ["ludix_symbolix", "ludix_hexrot", *ludix.TASKS]


def count_passed(module, *flags):
    """Run `module` as a program, after Ludix has registered its games."""
    program = (
        f"import runpy, ludix.openspiel; runpy.run_module({module!r}, run_name='__main__', alter_sys=True)"
    )
    done = subprocess.run([sys.executable, "-c", program, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]
    return int(re.search(r"Ran (\d+) tests", done.stderr)[1])


def test_its_api_tests_pass():
    only_ours = f"--test_only_games={'|'.join(NAMES)}"
    assert count_passed("open_spiel.integration_tests.api_test", only_ours) == 5 * len(NAMES)


def test_its_simulations_pass():
    only_ours = ["--", *(f"-k{name}" for name in NAMES)]
    # One for each name, and one for each number of players of `ludix_symbolix`.
    assert count_passed("open_spiel.python.tests.games_sim_test", *only_ours) == len(NAMES) + 5


@pytest.mark.parametrize("name", NAMES)
def test_its_playthrough_tool_describes_a_game_and_repeats_it(name, tmp_path):
    flags.FLAGS.mark_as_parsed()  # the tool reads one of its own
    text = generate_playthrough.playthrough(name, None, seed=0)
    assert pyspiel.load_game(name).get_type().information.name in text and "IsTerminal() = True" in text
    (path := tmp_path / "playthrough.txt").write_text(text, encoding="utf-8")
    assert generate_playthrough.replay(str(path)) == (text, text)
