"""What the run loop asks of a learning algorithm, and what it offers one."""

import abc
from typing import Any, ClassVar, Protocol

import numpy as np
import torch
from torch import nn

from ludix.learners.settings import RunSettings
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
        settings: An instance of its `settings_type`, or of the settings that it was registered with.
        network: The network to train.
        batch: The games, which always wait for it. An update plays `settings.horizon` actions in each.
        peers: The processes that learn together.

    Attributes:
        optimiser: Any torch optimiser, which a subclass makes. All its state is saved with the run.
        settings_type: The class of its settings, if it is given to `train` as a class.
    """

    optimiser: torch.optim.Optimizer
    settings_type: ClassVar[type[RunSettings]] = RunSettings

    def __init__(self, settings: Any, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        self.settings, self.network, self.batch, self.peers = settings, network, batch, peers

    @staticmethod
    def new_network(game: Game, settings: Any) -> nn.Module:
        """Build the network that a run of `game` under `settings` starts with, unless its user gives one."""
        return build_network(game, settings.width)

    def prepare(self, random: np.random.Generator) -> None:  # noqa: B027
        """Do what must precede the updates, off the run's clock, whether the run is new or resumed."""

    @abc.abstractmethod
    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Play, learn from it, and return the metrics. A NaN raises `FloatingPointError`.

        The optimiser's fastest group has the scheduled learning rate already, and the others keep their
        ratios to it. A metric may be any number, from Python, NumPy or torch.

        Args:
            progress: How far the run has got, from 0 to 1, for schedules.
            random: The only RNG besides torch's and the games' own, all of which resume exactly.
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

    def snapshot(self) -> dict[str, np.ndarray]:
        """Return what it carries, in arrays that the next update will not change."""
        return {name: array.copy() for name, array in self.carried().items()}

    def check_carried(self) -> None:  # noqa: B027
        """Raise `ValueError` if what a resumed run wrote into the carried arrays is damaged."""
