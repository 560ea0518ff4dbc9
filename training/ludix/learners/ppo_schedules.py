"""When PPO plays and when it learns: in turn, or at once on threads of their own."""

import contextlib
import functools
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import nn

from ludix.learners.base import Peers
from ludix.learners.decisions import ShortlistedDecisions, WholeDecisions
from ludix.learners.optimiser import denormals_flushed
from ludix.learners.ppo_play import Collector, Decider, Rollout
from ludix.learners.settings import PPOSettings
from ludix.networks import ActionCritic
from ludix.networks.base import is_shipped
from ludix.networks.modules import MethodAsForward, unwrapped
from ludix_core.envs.seated import SeatedBatch
from ludix_core.native.threads import in_slices

# It descends the loss on a rollout, with the module that judges that rollout's kind of decisions.
Learn = Callable[[nn.Module, Rollout, np.random.Generator], None]


class InTurn:
    """Play a rollout, and then learn from it. The threads are torch's own."""

    def __init__(self, network: nn.Module, batch: SeatedBatch, settings: PPOSettings, peers: Peers) -> None:
        self.network, self.collector = network, Collector(batch, WholeDecisions, settings)
        self.synchronised = peers.synchronised(network, find_unused_parameters=not is_shipped(network))

    def decider(self) -> Decider:
        """Return what samples the network's actions."""
        return functools.partial(WholeDecisions.take, self.network.eval())

    def play_and_learn(self, learn: Learn, random: np.random.Generator) -> None:
        """Play one rollout, and `learn` from it."""
        rollout = self.collector.collect(self.decider(), random)
        self.network.train()
        learn(self.synchronised, rollout, random)

    def carried(self) -> dict[str, np.ndarray]:
        """Return the decisions that wait for their successors."""
        return self.collector.carried()


class Overlapped:
    """Play a rollout from a copy of an `ActionCritic`'s weights, and meanwhile learn from the one before.

    Torch gains little from threads on so small a network, so each of the two jobs gets half of them.
    """

    def __init__(self, critic: ActionCritic, batch: SeatedBatch, settings: PPOSettings, peers: Peers) -> None:
        self.critic, self.collector = critic, Collector(batch, ShortlistedDecisions, settings)
        self.threads = settings.threads_among(peers.on_this_machine)
        rows = len(self.collector.decisions.actions)
        self.unlearnt = Rollout(
            ShortlistedDecisions.blank(batch, rows),
            np.zeros(rows, bool),
            np.zeros((rows, batch.game.players), np.float32),
        )
        judge = MethodAsForward(critic, "score_listed", threads=max(1, self.threads // 2))
        # This compiles now, off the run's clock.
        self.decider()(batch, np.random.default_rng(0)).judged_by(judge).values.sum().backward()
        critic.zero_grad()
        self.synchronised = peers.synchronised(judge)

    def decider(self) -> Decider:
        """Return what samples actions from the weights as they are now."""
        scorer = self.critic.scorer(self.collector.batch.game.players, self.threads - self.threads // 2)
        return functools.partial(ShortlistedDecisions.take, scorer, self.collector.shaping)

    def play_and_learn(self, learn: Learn, random: np.random.Generator) -> None:
        """Play one rollout in this thread, as opponents expect, and `learn` from the last."""
        (for_playing, for_learning), played = random.spawn(2), []

        def work(own: slice) -> None:
            if own.start == 0:
                played.append(self.collector.collect(decide, for_playing))
            if own.stop == 2:
                torch.set_num_threads(1)  # each thread has its own count, and sums depend on it
                with denormals_flushed():
                    learn(self.synchronised, self.unlearnt, for_learning)

        with torch_threads(1):  # idle ones would spin, and take the cores
            decide = self.decider()
            if not self.unlearnt.is_ready.any():
                self._keep(self.collector.collect(decide, for_playing))
            # Opponents may be on the learner's device, and MPS crashes if two threads use it.
            in_slices(work, 2, 1 if self.critic.device.type == "mps" else self.threads)
        self._keep(played[0])

    def _keep(self, rollout: Rollout) -> None:
        for kept, new in zip(self.unlearnt.arrays().values(), rollout.arrays().values(), strict=True):
            kept[:] = new

    def carried(self) -> dict[str, np.ndarray]:
        """Return the decisions that wait, and the rollout that has not been learnt from."""
        return self.collector.carried() | {
            f"unlearnt_{name}": each for name, each in self.unlearnt.arrays().items()
        }


def schedule_for(
    network: nn.Module, batch: SeatedBatch, settings: PPOSettings, peers: Peers
) -> InTurn | Overlapped:
    """Choose how `network` is trained. A user's subclass may change `forward`, so it takes turns."""
    if isinstance(critic := unwrapped(network), ActionCritic) and is_shipped(critic):
        return Overlapped(critic, batch, settings, peers)
    return InTurn(network, batch, settings, peers)


@contextlib.contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Give torch so many `threads` for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
