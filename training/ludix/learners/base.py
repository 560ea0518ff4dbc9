"""What the run loop asks of a learning algorithm, and what it offers one."""

import abc
from typing import Any, Protocol

import numpy as np
import torch
from torch import nn

from ludix.networks import build_network
from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch


class Peers(Protocol):
    """The processes that learn together under `torchrun`.

    Attributes:
        on_this_machine: How many of them share this machine's cores.
    """

    on_this_machine: int

    def synchronised(self, network: nn.Module, **options: Any) -> nn.Module:
        """Wrap `network` in `DistributedDataParallel` with `options`, which averages its gradients."""


class Learner(abc.ABC):
    """A learning algorithm. It trains a network in place, and knows nothing of folders or opponents.

    Args:
        settings: An instance of the settings that it was registered with.
        network: The network to train.
        batch: The games, which always wait for it. An update plays `settings.horizon` actions in each.
        peers: The processes that learn together.

    Attributes:
        optimiser: The Adam optimiser that a subclass makes. Its moments are saved with the run.
    """

    optimiser: torch.optim.Adam

    def __init__(self, settings: Any, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        self.settings, self.network, self.batch, self.peers = settings, network, batch, peers

    @staticmethod
    def new_network(game: Game, settings: Any) -> nn.Module:
        """Build the network that a run of `game` under `settings` starts with, unless its user gives one."""
        return build_network(game, settings.width)

    @abc.abstractmethod
    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Play, learn from it, and return the metrics. A NaN raises `FloatingPointError`.

        The optimiser has the scheduled learning rate already.

        Args:
            progress: How far the run has got, from 0 to 1, for schedules.
            random: The only source of chance besides torch's and the games' own, all of which resume exactly.
        """

    def check_network(self) -> None:
        """Raise `FloatingPointError` if the network is not fit to be saved."""
        if not all(each.isfinite().all() for each in self.network.parameters()):
            raise FloatingPointError("the network's weights hold NaN or infinity")

    def carried(self) -> dict[str, np.ndarray]:
        """Return the arrays that it carries from one update to the next, by name. By default there are none.

        They are copied after every update, and a run that resumes writes into them.
        """
        return {}
