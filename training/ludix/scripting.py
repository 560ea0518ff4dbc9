"""What the scripts in `training/` share: their flags, their clock, and the rating at the end."""

import dataclasses
import itertools
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ludix.agents.own_options import supplied_options
from ludix.agents.scripted import bot_names
from ludix.arena import evaluate
from ludix.arena.labels import game_in_words
from ludix.arena.printing import percentages
from ludix.flags import Parser, survive_any_encoding
from ludix.games import base_game, stated_options
from ludix.learners.settings import PPOSettings
from ludix_core import Game
from ludix_core.files import require_file_name, user_path
from ludix_core.options import Options, option


@dataclasses.dataclass(frozen=True)
class Job(Options):
    """The settings that every training script takes."""

    minutes: float = option(5.0, "How long to train.", within=(0, 1_000_000))
    steps: int | None = option(
        None, "Stop after this many of the learner's actions instead.", within=(1, 10**15)
    )
    seed: int = option(0, "The seed of the first weights and the games.", within=(0, 2**31 - 1))
    threads: int | None = option(
        None, "The CPU threads for torch. By default it has one, unless Ludix trains.", within=(1, 256)
    )
    eval_games: int = option(2000, "The games against each bot at the end.", within=(1, 1_000_000))
    network: Any = option(
        None,
        "A kind of network, such as symbolix_jumps, or module:Class. By default it is the script's choice.",
    )

    def new_network(self, game: Game, **kinds: str) -> Any:
        """Build the job's network for `game`. `kinds` replace the default, by the game's name."""
        from ludix.networks import build_network, make_network

        if self.network is None:
            return build_network(game, kind=kinds.get(base_game(game).name))
        return make_network(self.network, game)

    def prepare(self) -> None:
        """Set torch's threads, and seed the global generators that libraries draw from."""
        import torch

        torch.set_num_threads(self.threads or 1)
        torch.manual_seed(self.seed)
        np.random.seed(self.seed)
        random.seed(self.seed)

    def timer(self) -> Callable[[int], bool]:
        """Start the clock, and return `goes_on(steps_so_far)`, which says whether to keep training."""
        end = time.monotonic() + 60 * self.minutes
        return lambda steps: steps < self.steps if self.steps else time.monotonic() < end


def read_flags(description: str | None, **extras: str) -> tuple[Game, Job, dict[str, str]]:
    """Read a script's command line, and return the game, the job, and the `extras` that were given.

    Each of `extras` declares a text flag, and gives its help.
    """
    survive_any_encoding()
    parser = Parser(sys.argv[0], description)
    parser.add_game(sys.argv[1:])
    parser.add_options("training", Job)
    for name, meaning in extras.items():
        parser.add(f"--{name.replace('_', '-')} {name.upper()}", meaning)
    try:
        given = parser.read(sys.argv[1:])
        game_type, given = stated_options(given.pop("game"), given)
        supplied = supplied_options(game_type, given, [given.get("opponent")])
        game, rest = game_type.with_extras(supplied | given, [*Job.names(), *extras])
        own = {name: rest.pop(name) for name in extras if name in rest}
        job = Job(**rest)
        if job.network is not None:
            job.new_network(game)  # a mistake in it gets one line, before any library starts
        return game, job, own
    except ValueError as error:
        raise SystemExit(f"error: {error}") from None


def checkpoint_path(out: str | None, game: Game) -> Path:
    """Return `out`, or the next free runs/GAME-N.safetensors. Exit if it cannot be a new file."""
    usual = (Path("runs", f"{game.name}-{number}.safetensors") for number in itertools.count(1))
    try:
        if out is None:
            Path("runs").mkdir(exist_ok=True)
        path = next(each for each in usual if not each.exists()) if out is None else user_path(out)
        require_file_name(path, "the checkpoint")
        if path.exists():
            raise ValueError(f"{path} exists already: choose another out")
    except (ValueError, OSError) as error:
        raise SystemExit(f"error: {error}") from None
    return path


def value_weight_of(network: Any) -> float:
    """Return the weight of PPO's value loss that suits `network`, beside a weight of 1 for the policy's."""
    return getattr(network, "ppo_defaults", {}).get("value_weight", PPOSettings.value_weight)


def rate_against_bots(game: Game, agent: Any, games: int) -> None:
    """Print how anything that `load_agent` takes does in the arena."""
    print(f"In {game_in_words(game)}, where an equal share is {1 / game.players:.0%}.")
    print("Score on fresh deals, seats rotated, with 95% intervals:")
    for bot in ("random", *bot_names(game)):
        own = evaluate(game, agent, bot, games=games, progress=True).agents[0]
        interval = percentages(own.score_interval)
        counts = f"{own.wins:,} wins, {own.draws:,} draws, {own.losses:,} losses"
        print(f"  against {bot:<10}{own.score:>7.1%} {interval:<16} {counts}", flush=True)
