"""A run's checkpoints, rated against each other."""

from pathlib import Path
from typing import Any

import numpy as np

from ludix.agents.loading import load_agents
from ludix.agents.names import is_reserved
from ludix.agents.own_options import game_for
from ludix.agents.scripted import bot_names
from ludix.arena.evaluation import default_games, evaluate
from ludix.arena.report import Report, keeping
from ludix.checkpoints import HISTORY, read_checkpoint, run_files
from ludix.figures import LINE_COLOUR, checked_plot_path, draw_band, finish, new_figure, save_figure
from ludix.importing import NetworkLike
from ludix_core.checks import printable
from ludix_core.files import PathLike, require_file_name, user_path

MOST_CHECKPOINTS, USUAL_GAMES = 24, 200


def plot_path(run: PathLike, plot: PathLike | None) -> Path:
    """Return where a run's history is plotted: in `plot`, or else in the run's `history.png`."""
    return user_path(run) / "history.png" if plot is None else user_path(plot)


def evaluate_history(
    run: PathLike,
    *others: Any,
    games: int | None = None,
    seed: int = 0,
    temperature: float = 0.0,
    record: PathLike | None = None,
    plot: PathLike | None = None,
    network: NetworkLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Report:
    """Play a tournament of up to 24 of a run's checkpoints, and plot their strength against training.

    Args:
        run: The run, or its folder.
        *others: More agents to take part. By default they are the bots.
        games: How many games each agent plays, rounded up to whole deals. By default it plays 200, or more
            if that would be fewer than 100 deals.
        seed: The seed of the deals, the seating and the agents' RNGs.
        temperature: Above 0, networks sample their actions.
        record: A file to save every game in.
        plot: A PNG, SVG or PDF file for the plot. By default it is the run's `history.png`.
        network: For a run of a network of your own, its class, an instance or "module:Class".
        progress: Whether to show a progress bar in a terminal.
        **options: Any of the game's options that should differ from the run's.
    """
    if isinstance(run, str) and is_reserved(run):
        raise ValueError(f"{run} is a built-in agent, which has no history: a folder of that name is ./{run}")
    paths = sorted((user_path(run) / HISTORY).glob("step-*.safetensors"))
    if not paths:
        raise ValueError(f"{run} is not a run's folder: it has no {HISTORY}/step-*.safetensors")
    inputs = run_files(user_path(run))
    plot = checked_plot_path(plot_path(run, plot), inputs)
    if record is not None:
        require_file_name(record, "the games", [*inputs, plot])
    evenly = np.unique(np.linspace(0, len(paths) - 1, MOST_CHECKPOINTS).round().astype(int))
    checkpoints = [read_checkpoint(paths[index]) for index in evenly]
    game = game_for(checkpoints[0].game.name, options, [checkpoints[0], *others])
    entrants = [*(each.path for each in checkpoints), *(others or ("random", *bot_names(game)))]
    agents = load_agents(entrants, game, temperature, network)
    for agent, checkpoint in zip(agents, checkpoints, strict=False):
        agent.name, agent.training_steps = checkpoint.path.stem, checkpoint.training["steps"]
    if games is None:
        games = default_games(USUAL_GAMES, len(agents), game.players, record is not None)
    report = evaluate(game, agents, games=games, seed=seed, record=record, progress=progress)
    with keeping(report):
        _plot_ratings(report, len(checkpoints), plot)
    return report


def _plot_ratings(report: Report, checkpoints: int, path: Path) -> None:
    axes = (figure := new_figure()).subplots()
    own = report.agents[:checkpoints]
    steps = np.array([agent.steps for agent in own])
    axes.plot(steps, [agent.rating for agent in own], color=LINE_COLOUR, marker=".")
    draw_band(axes, steps, *np.array([agent.rating_interval for agent in own]).T)
    label: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "bottom"}
    for agent in report.agents[len(own) :]:
        axes.axhline(agent.rating, color="grey", linestyle="--", linewidth=1)
        axes.text(0.99, agent.rating, printable(agent.name), parse_math=False, **label)
    axes.set_ylabel("Elo, with 95% intervals")
    finish(axes, f"{report.setting}: strength against training")
    save_figure(figure, path)
