"""A run's checkpoints, rated against each other."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ludix.agents.loading import load_agents
from ludix.agents.names import is_onnx, is_reserved
from ludix.agents.own_options import game_for
from ludix.agents.scripted import bot_names
from ludix.arena.evaluation import default_games, evaluate
from ludix.arena.report import Report, keeping
from ludix.checkpoints import HISTORY, read_checkpoint, run_files
from ludix.figures import LINE_COLOUR, checked_plot_path, draw_band, finish, new_figure, save_figure
from ludix.importing import NetworkLike
from ludix_core import Game
from ludix_core.checks import printable
from ludix_core.files import PathLike, require_file_name, user_path

MOST_CHECKPOINTS, USUAL_GAMES = 24, 200


def plot_path(run: PathLike, plot: PathLike | None) -> Path:
    """Return where a run's history is plotted: in `plot`, or else in the run's `history.png`."""
    return user_path(run) / "history.png" if plot is None else user_path(plot)


def evaluate_history(
    run: PathLike,
    *others: Any,
    game: str | Game | None = None,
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
        run: The run, its folder, or a folder of ONNX files. A file that does not store its steps of training
            must have them as the last number in its name.
        *others: More agents to take part. By default they are the bots.
        game: The game or the task, which is needed only for files that do not store it.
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
    steps_of, trained_on = _snapshots(user_path(run))
    if (game := game or (trained_on and trained_on.name)) is None:
        raise ValueError(f"the files in {run} do not say what they play: give the game")
    paths, inputs = sorted(steps_of, key=steps_of.__getitem__), (*run_files(user_path(run)), *steps_of)
    plot = checked_plot_path(plot_path(run, plot), inputs)
    if record is not None:
        require_file_name(record, "the games", [*inputs, plot])
    evenly = np.unique(np.linspace(0, len(paths) - 1, MOST_CHECKPOINTS).round().astype(int))
    checkpoints = [paths[index] for index in evenly]
    game = game_for(game, options, [checkpoints[0], *others])
    agents = load_agents(
        [*checkpoints, *(others or ("random", *bot_names(game)))], game, temperature, network
    )
    for agent, path in zip(agents, checkpoints, strict=False):
        agent.name, agent.training_steps = path.stem, steps_of[path]
    if games is None:
        games = default_games(USUAL_GAMES, len(agents), game.players, record is not None)
    report = evaluate(game, agents, games=games, seed=seed, record=record, progress=progress)
    with keeping(report):
        _plot_ratings(report, len(checkpoints), plot)
    return report


def _snapshots(folder: Path) -> tuple[dict[Path, int], Game | None]:
    """Return the steps of each checkpoint or ONNX file in `folder`, and their game if they say it."""
    if paths := sorted((folder / HISTORY).glob("step-*.safetensors")):
        return {path: _steps_in_name(path) for path in paths}, read_checkpoint(paths[0]).game
    if not (paths := sorted(filter(is_onnx, folder.glob("*")))):
        raise ValueError(
            f"{folder} is not a run's folder: it has no {HISTORY}/step-*.safetensors, and no *.onnx"
        )
    from ludix.agents.onnx import read_onnx

    steps_of, games = {}, []
    for path, _, game, training in map(read_onnx, paths):
        steps_of[path] = training["steps"] if "steps" in training else _steps_in_name(path)
        games.append(game)
    return steps_of, games[0]


def _steps_in_name(path: Path) -> int:
    if not (numbers := re.findall("[0-9]+", path.stem)):
        raise ValueError(f"{path} does not store its steps of training: name it as in step-1000{path.suffix}")
    return int(numbers[-1])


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
