"""What the run loop asks of a learning algorithm, and what it offers one."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import nn

from ludix_core import Batch, Game
from ludix_core.chance import spawn_seeds

Tensors = dict[str, torch.Tensor]
# Copies, among which games are arrays of the engine's states: only a save needs them as positions.
Snapshot = dict[str, torch.Tensor | np.ndarray]

_GAME_SEEDS = 4  # the purpose, for `spawn_seeds`, of the seeds of a learner's games


def games_of_rank(game: Game, settings: Any, rank: int, autoreset: bool = True) -> Batch:
    """Deal the games with which one process begins a run."""
    seed = int(spawn_seeds(settings.seed, 1, _GAME_SEEDS, rank)[0])
    return Batch(game, settings.parallel_games, seed, autoreset=autoreset)


class Opposition(Protocol):
    """Games in which others have some of the seats. Between steps, each waits for the learner.

    Attributes:
        batch: The games.
    """

    batch: Batch

    def step(self, actions: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Do as the `step` of a batch with autoreset does, and play the replies with chance from `random`."""


class Peers(Protocol):
    """The processes that learn together under `torchrun`.

    Attributes:
        rank: The number of this process, from 0.
        on_this_machine: How many of them share this machine's cores.
    """

    rank: int
    on_this_machine: int

    def synchronised(self, network: nn.Module, **options: Any) -> nn.Module:
        """Wrap `network` in `DistributedDataParallel` with `options`, which averages its gradients."""


class Learner(Protocol):
    """A learning algorithm, with the games that it has in progress.

    It trains the network in place, and knows nothing of folders, clocks or signals. It plays every seat,
    unless it is given a league.

    Attributes:
        steps_per_update: The number of the learner's actions that this process plays in each update.
    """

    steps_per_update: int

    def __init__(
        self, game: Game, settings: Any, network: nn.Module, peers: Peers, league: Opposition | None = None
    ) -> None: ...

    @staticmethod
    def new_network(game: Game, settings: Any) -> nn.Module:
        """Build the network that a run of `game` starts with, unless its user gives one."""

    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Play, learn from it, and return the metrics. A NaN raises `FloatingPointError`.

        Args:
            progress: How far the run has got, from 0 to 1, for schedules.
            random: The only source of chance besides torch's and the games' own, all of which resume exactly.
        """

    def check_network(self) -> None:
        """Raise `FloatingPointError` if the network is not fit to be saved."""

    def state(self) -> Snapshot:
        """Copy all that this process needs to resume, besides the weights. Each name holds a slash.

        It is called after every update, so that an error in the next loses nothing else.
        """

    def restore(self, saved: Tensors) -> None:
        """Go on from the `saved` states of all processes, or raise `ValueError` if they are damaged."""
