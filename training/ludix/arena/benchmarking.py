"""`benchmark`: the scores of an agent, a method or several methods, on named tasks."""

from collections.abc import Mapping, Sequence
from typing import Any

from ludix.arena.evaluation import entrants_of, load_groups, seeds_of
from ludix.arena.methods import Methods
from ludix.arena.panel import play_panel
from ludix.games import make_game
from ludix.importing import NetworkLike
from ludix.tasks import TASKS
from ludix_core.checks import brief, known_name, whole_number


def benchmark(
    task: str | Sequence[str],
    *agents: Any,
    games: int | None = None,
    temperature: float = 0.0,
    network: NetworkLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Play an agent against the panel of a task, on the task's own deals, and return its score.

    Args:
        task: The name of one of `TASKS`, or a list of them.
        *agents: Anything that `load_agent` takes. Several, one by one or in a list, are the seeds of one
            method. A mapping names several methods, each an agent or a list of seeds. With several tasks, a
            method may instead map each task to its seeds.
        games: For a trial, fewer games against each opponent than the task has.
        temperature: Above 0, the agents' networks sample their actions. The panel's never do.
        network: For agents that are runs or checkpoints of a network of your own: its class, an instance,
            or "module:Class".
        progress: Whether to show a progress bar in a terminal.
        **options: The game's options, which may only repeat the task's.

    Returns:
        A `Benchmark`, or for a mapping, the `Methods` with a result for each name.
    """
    is_aggregated, entrants = isinstance(task, list | tuple), entrants_of(agents, least=1)
    tasks = [known_name("task", each, TASKS) for each in (task if is_aggregated else [task])]
    if not tasks or len(set(tasks)) < len(tasks):
        raise ValueError(f"name each task once, and at least one, unlike {brief(task)}")
    if is_aggregated and not isinstance(entrants, Mapping):
        raise ValueError('with several tasks, name each method, as in {"mine": {task: [run, run]}}')
    methods = entrants if isinstance(entrants, Mapping) else {"": entrants}
    seeds = {str(name): _seeds_by_task(name, method, tasks) for name, method in methods.items()}
    if len(seeds) < len(methods):
        raise ValueError(f"two methods have the same name, among {brief(list(methods))}")

    loaded = {}  # all of them, so that a mistake is refused before any game is played
    for each in tasks:
        whole_number("games", 1 if games is None else games, 1, TASKS[each].games)
        groups = [own[each] for own in seeds.values()]
        loaded[each] = load_groups(groups, make_game(each, **options), temperature, network)
    benchmarks = {
        name: {each: play_panel(TASKS[each], loaded[each][index], games, progress) for each in tasks}
        for index, name in enumerate(seeds)
    }
    return Methods(benchmarks, is_aggregated) if isinstance(entrants, Mapping) else benchmarks[""][tasks[0]]


def _seeds_by_task(name: Any, method: Any, tasks: list[str]) -> dict[str, list[Any]]:
    by_task = method if isinstance(method, Mapping) else dict.fromkeys(tasks, method)
    seeds = {known_name("task", task, TASKS): seeds_of(agents) for task, agents in by_task.items()}
    if seeds.keys() != set(tasks) or len({len(each) for each in seeds.values()}) > 1:
        raise ValueError(
            f"the method {brief(name)} needs the same number of seeds on each of {', '.join(tasks)}"
        )
    return seeds
