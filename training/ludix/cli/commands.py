"""The commands. Each declares its flags, and hands them to the function that Python users call."""

import json
import sys
from typing import TYPE_CHECKING, Any

import ludix
from ludix.agents.names import is_reserved
from ludix.agents.own_options import game_for
from ludix.flags import Parser, UsageError, typed
from ludix.games import stated_options
from ludix.learners.registry import ALGORITHMS
from ludix.opponents import opponents_of_flags
from ludix.tasks import TASKS
from ludix_core.checks import printable
from ludix_core.files import require_file_name

if TYPE_CHECKING:
    from ludix.arena.report import Report

_AGENTS = (
    "random, greedy, tactician, perfect, search[:BUDGET[:AGENT]], pretrained, expert, master, "
    "a run's folder, a checkpoint or module:name"
)
_TEMPERATURE = "above 0, checkpoints sample their actions"
_DEFAULT_PLAYER = "default: pretrained, or expert where that knows the options better"
_OUT = "the run's folder (default: runs/GAME-N)"
_CONFIG = "a TOML file of settings; flags override it"
_OWN_NETWORK = "for an agent that is a run or a checkpoint of a network of your own"


def train(parser: Parser, words: list[str]) -> None:
    """Train an agent by self-play, then rate it against the bots."""
    parser.add_argument("--algorithm", metavar="|".join(ALGORITHMS), help="the learner (default: ppo)")
    parser.add_argument(
        "--network",
        metavar="KIND|MODULE:CLASS",
        help="a kind, such as cnn, or your own. A kind's own defaults for ppo replace those below",
    )
    parser.add_argument(
        "--opponent",
        action="extend",
        nargs="+",
        metavar="AGENT[=WEIGHT]",
        help="self, past or any agent, for the other seats to draw from (default: self alone)",
    )
    parser.add_argument("--out", metavar="DIR", help=_OUT)
    parser.add_argument("--config", metavar="FILE", help=_CONFIG)
    parser.add_argument("--resume", action="store_true", help="go on from the folder's last save")
    parser.add_argument(
        "--init", metavar="FROM", help="start from the weights of a run, a checkpoint, pretrained or expert"
    )
    parser.add_argument("--device", help="cpu, cuda or mps (default: cpu)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_game(words)
    for name, algorithm in ALGORITHMS.items():
        parser.add_options(f"settings of {name}", algorithm.settings_type)
    given = parser.read(words)
    if "opponent" in given:
        given["opponents"] = opponents_of_flags(given.pop("opponent"))
    run = ludix.train(**given)
    if run.is_writer:
        print(f"Saved {printable(str(run.latest))} after {run.steps:,} steps.")
    if run.is_writer and run.settings.eval_games:
        from ludix.scripting import rate_against_bots

        rate_against_bots(run.game, run.network, 5 * run.settings.eval_games)


def evaluate(parser: Parser, words: list[str]) -> None:
    """Rate agents against each other, with intervals."""
    from ludix.arena.report import UnsavedError

    parser.add_game(words)
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=_AGENTS)
    parser.add_argument(
        "--games",
        type=typed(int),
        metavar="N",
        help="the games for each agent (default: 1000, or 200 with --history, and at least 100 deals)",
    )
    parser.add_argument(
        "--order", metavar="{random,given}", help="of the agents round the table (default: random)"
    )
    parser.add_argument(
        "--seed", type=typed(int), metavar="N", help="the seed of the deals and the agents (default: 0)"
    )
    parser.add_argument("--temperature", type=typed(float), metavar="T", help=_TEMPERATURE)
    parser.add_argument("--network", metavar="MODULE:CLASS", help=_OWN_NETWORK)
    parser.add_argument(
        "--record", metavar="FILE", help="save every game, replacing only an evaluation's file"
    )
    parser.add_argument(
        "--history", action="store_true", help="the first agent is a run: rate its checkpoints"
    )
    parser.add_argument(
        "--plot", metavar="FILE", help="where --history draws (default: history.png in the run's folder)"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument("--csv", action="store_true", help="print CSV")
    given = parser.read(words)
    game, agents, as_json, as_csv = (given.pop(name, False) for name in ("game", "agents", "json", "csv"))

    def show(report: "Report") -> None:
        print(json.dumps(report.as_dict()) if as_json else report.as_csv().rstrip("\n") if as_csv else report)

    try:
        show(_report(game, agents, given))
    except UnsavedError as error:
        show(error.report)
        raise


def _report(game: str, agents: list[str], given: dict[str, Any]) -> "Report":
    if not given.pop("history", False):
        if "plot" in given:
            raise UsageError("--plot goes with --history")
        return ludix.evaluate(game, agents, progress=True, **given)
    if "order" in given:
        raise UsageError("--order does not go with --history")
    from ludix.arena.history import plot_path

    if not is_reserved(agents[0]):  # which `evaluate_history` refuses
        ludix.read_checkpoint(agents[0]).require_game(ludix.make_game(game))
    report = ludix.evaluate_history(*agents, progress=True, **stated_options(game, given)[1])
    print(f"Plotted in {printable(str(plot_path(agents[0], given.get('plot'))))}", file=sys.stderr)
    return report


def benchmark(parser: Parser, words: list[str]) -> None:
    """Score an agent on a named task, against its fixed opponents and deals."""
    parser.add_argument("task", metavar="TASK", help=", ".join(TASKS))
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help=f"{_AGENTS}. Several count as seeds of one method"
    )
    parser.add_argument(
        "--games", type=typed(int), metavar="N", help="for a trial, fewer games against each opponent"
    )
    parser.add_argument("--temperature", type=typed(float), metavar="T", help=_TEMPERATURE)
    parser.add_argument("--network", metavar="MODULE:CLASS", help=_OWN_NETWORK)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.read(words)
    task, agents, as_json = (given.pop(name, False) for name in ("task", "agents", "json"))
    result = ludix.benchmark(task, agents, progress=True, **given)
    print(json.dumps(result.as_dict()) if as_json else result)


def exploit(parser: Parser, words: list[str]) -> None:
    """Train a response to an agent, for a lower bound on how exploitable it is."""
    parser.add_game(words)
    parser.add_argument("agent", metavar="AGENT", help=_AGENTS)
    parser.add_argument("--minutes", type=typed(float), metavar="N", help="how long to train (default: 5)")
    parser.add_argument("--steps", type=typed(int), metavar="N", help="train for this many actions instead")
    parser.add_argument("--games", type=typed(int), metavar="N", help="the match's length (default: 2000)")
    parser.add_argument("--seed", type=typed(int), metavar="N", help="of the run and the match (default: 0)")
    parser.add_argument("--temperature", type=typed(float), metavar="T", help=_TEMPERATURE)
    parser.add_argument("--network", metavar="MODULE:CLASS", help=_OWN_NETWORK)
    parser.add_argument("--out", metavar="DIR", help=_OUT)
    parser.add_argument("--config", metavar="FILE", help=_CONFIG)
    parser.add_argument("--resume", action="store_true", help="go on from the folder's last save")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.read(words)
    as_json = given.pop("json", False)
    report = ludix.exploit(**given)
    print(json.dumps(report.as_dict()) if as_json else f"{report}\n{_gain_in_words(report)}")


def _gain_in_words(report: "Report") -> str:
    response, seats = report.agents[0], report.seat_scores.shape[1]
    gain, low, high = (
        (seats * score - 1) / (seats - 1) for score in (response.score, *response.score_interval)
    )
    meaning = (
        "This is a lower bound on the agent's exploitability."
        if low > 0
        else "It found nothing significant, which does not show that there is nothing to find."
    )
    return f"The response's mean reward is {gain:+.3f} ({low:+.3f}, {high:+.3f}). {meaning}"


def play(parser: Parser, words: list[str]) -> None:
    """Play against an agent, by typing moves or in a browser."""
    parser.add_game(words)
    parser.add_argument("--opponent", metavar="AGENT", help=f"{_AGENTS} ({_DEFAULT_PLAYER})")
    parser.add_argument("--advisor", metavar="AGENT", help=f"who gives the hints ({_DEFAULT_PLAYER})")
    parser.add_argument("--seat", type=typed(int), metavar="N", help="your seat (default: 0)")
    parser.add_argument("--seed", type=typed(int), metavar="N", help="the seed of the deal and the opponent")
    parser.add_argument("--temperature", type=typed(float), metavar="T", help=_TEMPERATURE)
    parser.add_argument("--network", metavar="MODULE:CLASS", help=_OWN_NETWORK)
    parser.add_argument("--position", metavar="FILE", help="start from a position in JSON")
    parser.add_argument("--record", metavar="FILE", help="add each game to this file as it is played")
    parser.add_argument("--resume", action="store_true", help="go on with that file's last unfinished game")
    parser.add_argument("--web", action="store_true", help="play on a board in a browser, until Ctrl-C")
    parser.add_argument("--port", type=typed(int), metavar="N", help="for --web (default: any free one)")
    parser.add_argument(
        "--no-browser", action="store_false", dest="browser", help="only print the address of --web"
    )
    given = parser.read(words)
    if "web" not in given and given.keys() & {"port", "browser"}:
        raise UsageError("--port and --no-browser go with --web")
    if "resume" in given and "record" not in given:
        raise UsageError("--resume goes with --record")
    ludix.play(**given)


def replay(parser: Parser, words: list[str]) -> None:
    """Step through a saved game, or export it as an animation or a web page."""
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--number", type=typed(int), metavar="N", help="which game of the file (default: 1)")
    parser.add_argument(
        "--view", "--seat", type=typed(int), help="a seat's number, public or all (default: public)"
    )
    parser.add_argument("--gif", metavar="FILE", help="write an animated GIF instead")
    parser.add_argument("--html", metavar="FILE", help="write a web page instead, which needs no network")
    given: dict[str, Any] = {"number": 1, "view": "public"} | parser.read(words)
    record = ludix.load_record(given["file"], given["number"])
    exports = {"gif": ("the animation", ludix.save_gif), "html": ("the page", ludix.save_html)}
    wanted, taken = [flag for flag in exports if flag in given], [given["file"]]
    for flag in wanted:
        require_file_name(given[flag], exports[flag][0], taken)
        taken.append(given[flag])
    for flag in wanted:
        exports[flag][1](record, given[flag], given["view"])
    if not wanted:
        ludix.replay(record, given["view"])


def solve(parser: Parser, words: list[str]) -> None:
    """Solve HexRot exactly, or find an agent's exact exploitability."""
    from ludix.agents.loading import require_sampling
    from ludix.agents.perfect import solver_of
    from ludix.arena.labels import agent_in_words, facts_of, game_in_words

    parser.add_game(words)
    parser.add_argument(
        "--exploit", metavar="AGENT", help="any agent that can state its action probabilities"
    )
    parser.add_argument("--temperature", type=typed(float), metavar="T", help=_TEMPERATURE)
    parser.add_argument("--network", metavar="MODULE:CLASS", help=_OWN_NETWORK)
    parser.add_argument(
        "--position", metavar="FILE", help="give the value of each move of a position in JSON"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.read(words)
    agent, position, as_json = (given.pop(name, None) for name in ("exploit", "position", "json"))
    of_agent = {name: given.pop(name) for name in ("temperature", "network") if name in given}
    if agent is None and of_agent:
        raise UsageError(f"--{next(iter(of_agent))} goes with --exploit")
    game = game_for(given.pop("game"), given, [agent])
    solver = solver_of(game)
    found: dict[str, Any] = {}
    if position is not None:
        position = game.load_position(position)
        found = {"value": solver.value(position), "moves": solver.action_values(position)}
    if agent is not None:
        loaded = ludix.load_agent(agent, game, **of_agent)
        require_sampling([loaded], of_agent.get("temperature"))
        exploitability = ludix.exploitability(game, loaded, progress=True)
        found |= {"agent": agent, **facts_of(loaded), "exploitability": exploitability}
    found = found or solver.summary()
    setting = {"game": game.name, "options": game.options.as_dict(), "version": ludix.__version__}
    notes = f"In {game_in_words(game)}. {'' if agent is None else agent_in_words(agent, found)}".strip()
    print(json.dumps(setting | found) if as_json else f"{_in_words(found)}\n{printable(notes)}")


def _in_words(found: dict[str, Any]) -> str:
    meanings = {
        "value": "value for the seat to act",
        "deals_won": "share of deals that seat 0 wins by force",
        "deals_lost": "share of deals that seat 0 loses by force",
        "exploitability": f"exploitability of {printable(found.get('agent', ''))}",
    }
    rows = [(meaning, found[name]) for name, meaning in meanings.items() if name in found]
    rows += sorted(found.get("moves", {}).items(), key=lambda row: -row[1])
    return "\n".join(f"{round(number, 6) + 0:>9.6f}  {meaning}" for meaning, number in rows)


COMMANDS = {
    "train": train,
    "eval": evaluate,
    "benchmark": benchmark,
    "exploit": exploit,
    "play": play,
    "replay": replay,
    "solve": solve,
}
