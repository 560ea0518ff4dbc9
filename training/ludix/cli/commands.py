"""The commands. Each hands its arguments to the function that Python users call."""

import json
import sys
from typing import TYPE_CHECKING, Any

import ludix
from ludix.agents.own_options import game_for
from ludix.flags import UsageError, keywords_of
from ludix.opponents import opponents_of_flags
from ludix_core.checks import printable
from ludix_core.files import require_file_name

if TYPE_CHECKING:
    from ludix.arena.report import Report


def train(given: dict[str, Any]) -> None:
    """Train an agent by self-play, then rate it against the bots."""
    if "opponent" in given:
        given["opponents"] = opponents_of_flags(given.pop("opponent"))
    if "network_arg" in given:
        given["network_args"] = keywords_of(given.pop("network_arg"))
    run = ludix.train(**given)
    if run.is_writer:
        print(f"Saved {printable(str(run.latest))} after {run.steps:,} steps.")
    if run.is_writer and run.settings.eval_games:
        from ludix.scripting import rate_against_bots

        rate_against_bots(run.game, run.network, 5 * run.settings.eval_games)


def evaluate(given: dict[str, Any]) -> None:
    """Rate agents against each other, with intervals."""
    from ludix.arena.report import UnsavedError

    game, agents, form = given.pop("game"), given.pop("agents"), _form(given)
    try:
        _show(_report(game, agents, given), form)
    except UnsavedError as error:
        _show(error.report, form)
        raise


def _report(game: str, agents: list[str], given: dict[str, Any]) -> "Report":
    if not given.pop("history", False):
        if "plot" in given:
            raise UsageError("--plot goes with --history")
        return ludix.evaluate(game, agents, progress=True, **given)
    if "order" in given:
        raise UsageError("--order does not go with --history")
    from ludix.arena.history import plot_path

    report = ludix.evaluate_history(*agents, game=game, progress=True, **given)
    print(f"Plotted in {printable(str(plot_path(agents[0], given.get('plot'))))}", file=sys.stderr)
    return report


def benchmark(given: dict[str, Any]) -> None:
    """Score an agent or several methods on named tasks, against their fixed opponents and deals."""
    tasks, agents, named = given.pop("task").split(","), given.pop("agents", []), given.pop("method", [])
    form, methods = _form(given), {name: seeds for name, *seeds in named}
    if bool(agents) == bool(named) or len(methods) < len(named):
        raise UsageError("give either agents, or --method NAME AGENT... once for each method")
    if agents and (len(tasks) > 1 or form not in (None, "json")):
        methods = {agents[0]: agents}
    by_task = {
        name: {task: [seed.replace("{task}", task.strip()) for seed in seeds] for task in tasks}
        for name, seeds in methods.items()
    }
    _show(
        ludix.benchmark(tasks if len(tasks) > 1 else tasks[0], by_task or agents, progress=True, **given),
        form,
    )


def _form(given: dict[str, Any]) -> str | None:
    """Take from `given` the form in which to print the result."""
    forms = [name for name in ("json", "csv", "markdown", "latex") if given.pop(name, False)]
    if len(forms) > 1:
        raise UsageError(f"give --{forms[0]} or --{forms[1]}, not both")
    return forms[0] if forms else None


def _show(result: Any, form: str | None) -> None:
    if form == "json":
        print(json.dumps(result.as_dict()))
    else:
        print(getattr(result, f"as_{form}")().rstrip("\n") if form else result)


def exploit(given: dict[str, Any]) -> None:
    """Train a best response to an agent, for a lower bound on how exploitable it is."""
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


def play(given: dict[str, Any]) -> None:
    """Play against an agent, by typing moves or in a browser."""
    if given.pop("no_browser", False):
        given["browser"] = False
    if "web" not in given and given.keys() & {"port", "browser"}:
        raise UsageError("--port and --no-browser go with --web")
    if "resume" in given and "record" not in given:
        raise UsageError("--resume goes with --record")
    ludix.play(**given)


def replay(given: dict[str, Any]) -> None:
    """Step through a saved game, or export it as an animation or a web page."""
    given = {"number": 1, "view": "public", **given}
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


def review(given: dict[str, Any]) -> None:
    """Find the mistakes and the luck in a saved game."""
    record = ludix.load_record(given.pop("file"), given.pop("number", 1))
    form = _form(given)
    _show(ludix.review(record, **given), form)


def solve(given: dict[str, Any]) -> None:
    """Solve HexRot exactly, or find an agent's exact exploitability."""
    from ludix.agents.loading import require_sampling
    from ludix.agents.perfect import solver_of
    from ludix.arena.labels import agent_in_words, facts_of, game_in_words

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
    "review": review,
    "solve": solve,
}
