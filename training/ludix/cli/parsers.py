"""Each command's arguments. A value called N is an integer, and one called X is any number."""

import argparse
from collections.abc import Sequence

from ludix.flags import Parser, games_named
from ludix.games import GAMES
from ludix.importing import is_import_name
from ludix.learners.registry import ALGORITHMS, algorithm_name, find_algorithm
from ludix.tasks import TASKS

_AGENTS = (
    "random, greedy, tactician, perfect, search[:BUDGET[:AGENT]], pretrained, expert, master, "
    "a run's folder, a checkpoint, an ONNX file or module:name"
)
_DEFAULT_PLAYER = "default: pretrained, or expert where that knows the options better"
_JSON = {"--json": "print one JSON object"}
_LOADING = {
    "--temperature X": "above 0, networks sample their actions",
    "--network MODULE:CLASS": "for an agent that is a run or a checkpoint of a network of your own",
}
_RUN = {
    "--out DIR": "the run's folder (default: runs/GAME-N)",
    "--config FILE": "a TOML file of settings; flags override it",
    "--resume": "go on from the folder's last save",
    "--quiet": "show no progress",
}
_RECORD = {"FILE": "a file of recorded games", "--number N": "which game of the file (default: 1)"}

ARGUMENTS = {
    "train": {
        "--algorithm NAME|MODULE:CLASS": "ppo, td, or your own (default: ppo)",
        "--network KIND|MODULE:CLASS": "a kind, such as cnn, or your own",
        "--network-arg NAME=VALUE...": "keywords for the network's constructor, as Python writes them",
        "--reward MODULE:FUNCTION": "a reward of your own, for training alone",
        "--potential MODULE:FUNCTION": "a potential of your own, for shaping",
        "--opponent AGENT[=WEIGHT]...": "self, past or any agents, for the other seats (default: self)",
        "--init FROM": "start from the weights of a run, a checkpoint, pretrained or expert",
        "--device NAME": "cpu, cuda or mps (default: cpu)",
        **_RUN,
    },
    "eval": {
        "AGENT...": _AGENTS,
        "--games N": "the games for each agent (default: 1000, or 200 with --history; at least 100 deals)",
        "--order {random,given}": "of the agents round the table (default: random)",
        "--seed N": "the seed of the deals and the agents (default: 0)",
        **_LOADING,
        "--record FILE": "save every game, replacing only an evaluation's file",
        "--history": "the first agent is a run, or a folder of ONNX files: rate each",
        "--plot FILE": "where --history plots (default: history.png in the run's folder)",
        **_JSON,
        "--csv": "print CSV",
    },
    "benchmark": {
        "TASK": f"{', '.join(TASKS)}, or several with commas between them",
        "[AGENT...]": f"{_AGENTS}. Several count as seeds of one method",
        "--games N": "for a trial, fewer games against each opponent",
        **_LOADING,
        **_JSON,
        "--csv": "print CSV",
        "--markdown": "print a Markdown table",
        "--latex": "print a LaTeX table",
    },
    "exploit": {
        "AGENT": _AGENTS,
        "--minutes X": "how long to train (default: 5)",
        "--steps N": "train for this many actions instead",
        "--games N": "the match's length (default: 2000)",
        "--seed N": "the seed of the run and the match (default: 0)",
        **_LOADING,
        **_RUN,
        **_JSON,
    },
    "play": {
        "--opponent AGENT": f"{_AGENTS} ({_DEFAULT_PLAYER})",
        "--advisor AGENT": f"who gives the hints ({_DEFAULT_PLAYER})",
        "--seat N": "your seat (default: 0)",
        "--seed N": "the seed of the deal and the opponent",
        **_LOADING,
        "--position FILE": "start from a position in JSON",
        "--record FILE": "add each game to this file as it is played",
        "--resume": "go on with that file's last unfinished game",
        "--web": "play on a board in a browser, until Ctrl-C",
        "--port N": "for --web (default: any free one)",
        "--no-browser": "only print the address of --web",
    },
    "replay": {
        **_RECORD,
        "--view --seat N": "a seat's number, public or all (default: public)",
        "--gif FILE": "write an animated GIF instead",
        "--html FILE": "write a web page instead, which needs no network",
    },
    "review": {
        **_RECORD,
        "--view N": "a seat's number, public or all (default: all)",
        "--agent AGENT": "who judges (default: the solver if there is one, else master)",
        "--seed N": "the seed of the judge's search (default: 0)",
        "--network MODULE:CLASS": _LOADING["--network MODULE:CLASS"],
        **_JSON,
    },
    "solve": {
        "--exploit AGENT": "any agent that can state its action probabilities",
        **_LOADING,
        "--position FILE": "give the value of each move of a position in JSON",
        **_JSON,
    },
}
_TAKE_A_GAME = ("train", "eval", "exploit", "play", "solve")


def add_arguments(parser: Parser, command: str, words: Sequence[str]) -> None:
    """Give `parser` the arguments of `command`. Its help suits the game and the network in `words`."""
    if command in _TAKE_A_GAME:
        parser.add_game(words)
    for usage, meaning in ARGUMENTS.get(command, {}).items():
        parser.add(usage, meaning)
    if command == "benchmark":
        meaning = "a method's name and then its seeds, in whose paths {task} stands for each task; repeat it"
        parser.add_argument("--method", action="append", nargs="+", metavar="NAME AGENT", help=meaning)
    if command == "train":
        _add_settings(parser, words)


def _add_settings(parser: Parser, words: Sequence[str]) -> None:
    reader = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    reader.add_argument("--network", nargs="?")
    reader.add_argument("--algorithm", nargs="?")
    named = reader.parse_known_args(words)[0]
    own = [algorithm_name(named.algorithm)] if is_import_name(named.algorithm) else []
    for name in dict.fromkeys([*own, *ALGORITHMS]):
        defaults = {}
        if {"-h", "--help"} & set(words):  # nothing else should wait for torch to be imported
            from ludix.trainer.start import default_settings

            defaults = {
                game: default_settings(GAMES[game](), name, named.network) for game in games_named(words)
            }
        parser.add_options(f"settings of {name}", find_algorithm(name)[1].settings_type, defaults)
    parser.epilog = "The defaults depend on the network: name it with --network to see its own."
