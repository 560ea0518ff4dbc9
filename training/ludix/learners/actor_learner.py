"""What PPO and TD share: an actor plays the next rollout while the network learns from the last.

The actor has a copy of the weights, and each job has its own RNG. So the result is the same whether the two
run side by side or one after the other.
"""

import abc
import functools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import nn

from ludix.learners.base import Learner, Peers
from ludix.learners.optimiser import denormals_flushed
from ludix.learners.rollout import NO_SEAT, Columns, Rollout, collect
from ludix.memory import require_memory, reuse_freed_blocks
from ludix.networks.modules import class_name, evaluation_mode, input_form
from ludix.networks.outputs import blank_memory, has_critic, memory_size
from ludix.networks.policy import Actor, Policy, Scores
from ludix.networks.torch_state import rng_state, training_thread
from ludix_core.envs.seated import SeatedBatch
from ludix_core.native.threads import thread_budget

Metrics = dict[str, float]
Item = TypeVar("Item")


class _LossWrapper(nn.Module):
    """Runs a whole loss as one forward pass, since DDP averages only the gradients that such a pass makes."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, compute: Callable[[], Any]) -> Any:
        return compute()


class ActorLearner(Learner):
    """A learner that says how to act, what the returns are, and how to learn from them.

    The network stays in evaluation mode, so that it learns from the very policy that played.
    """

    sampled_actions: ClassVar[int] = 0  # that it learns from beside the one taken, given `score_actions`

    def __init__(self, settings: Any, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        super().__init__(settings, network, batch, peers)
        self.parameters = list(network.parameters())
        if not any(each.requires_grad for each in self.parameters):
            raise ValueError(f"{class_name(network)} has no parameters to train")
        game, self.device = batch.game, input_form(network)[0]
        self.threads = settings.threads_among(peers.on_this_machine)

        rng_before = rng_state(self.device)
        with evaluation_mode(network):
            self.actor = Actor(network, game)
            self.policy = Policy(network, game)
            input_size, valued_seats = self._try_network()
        # All threads share torch's RNG, and MPS crashes if two of them use it at once.
        uses_rng = not torch.equal(rng_before, rng_state(self.device))
        self._overlaps = self.threads > 1 and not uses_rng and self.device.type != "mps"
        self._is_cancelled = False

        self.memories = np.zeros((len(batch), game.players, memory_size(network)), np.float32)
        self.columns = Columns(self._columns(), len(batch))
        extra_bytes = self.columns.record.itemsize
        transition_bytes = input_size * game.layout.dtype.itemsize + game.action_count + extra_bytes
        transitions = 2 * len(batch) * (game.players + settings.horizon)
        require_memory("the rollout", peers.on_this_machine * transitions * transition_bytes)
        reuse_freed_blocks()
        listed_actions = 1 + self.sampled_actions if self.policy.scores_listed_actions else 1
        sizes = (len(batch), settings.horizon, input_size, listed_actions, valued_seats, extra_bytes)
        self.rollout = Rollout.empty(game, *sizes)  # the last one played, which the next update learns from
        self._next_rollout = Rollout.empty(game, *sizes)
        self.synchronised = peers.synchronised(_LossWrapper(network), find_unused_parameters=True)

    def extra_columns(self) -> dict[str, np.ndarray]:
        """Return more arrays to keep with the transitions, each with a row for every game of `batch`.

        It is called before each step, and once by the constructor. The columns reach the loss, and never the
        policy or an opponent, so they may hold secrets such as `batch.state()`. By default there are none.
        """
        return {}

    def _columns(self) -> dict[str, np.ndarray]:
        columns = dict(self.extra_columns())
        if has_critic(self.network):
            columns["states"] = self.batch.state()
        if self.memories.size:
            columns["memory"] = self.memories[np.arange(len(self.batch)), self.batch.seats]
        return columns

    def ask_actor(self, step: Rollout) -> Scores:
        """Ask the actor about a time `step`, with each mover's own memory, and keep the next one."""
        if not self.memories.size:
            return self.actor(step.observations, step.masks)
        movers = (np.arange(len(step.seats)), step.seats)
        memory = self.memories[movers]
        scores = self.actor(step.observations, step.masks, memory)
        self.memories[movers] = memory
        return scores

    @abc.abstractmethod
    def require_outputs(self, scores: Scores) -> None:
        """Raise `ValueError` unless it can train a network that gives such `scores`."""

    @abc.abstractmethod
    def act(self, step: Rollout, random: np.random.Generator) -> None:
        """Ask the actor about the games, and write what it saw, did and valued into their time step."""

    @abc.abstractmethod
    def returns(self, rollout: Rollout) -> np.ndarray:
        """Return the targets of the values in a `rollout` that has just been played."""

    @abc.abstractmethod
    def learn(self, transitions: Rollout, progress: float, random: np.random.Generator) -> Metrics:
        """Take the gradient steps on a flat rollout, and return their metrics."""

    def prepare(self, random: np.random.Generator) -> None:
        """Play the rollout that the first update learns from."""
        if not self.rollout.has_return.any():
            with evaluation_mode(self.network):
                self.actor.refresh()
                self.play(random)
            self.rollout, self._next_rollout = self._next_rollout, self.rollout

    def update(self, progress: float, random: np.random.Generator) -> Metrics:
        """Play a rollout, and meanwhile learn from the one before."""
        for_playing, for_learning = random.spawn(2)
        learn = functools.partial(self._learn_on_this_thread, progress, for_learning)
        self._is_cancelled = False
        with evaluation_mode(self.network), ThreadPoolExecutor(1) as other_thread:
            self.actor.refresh()
            try:
                learning = other_thread.submit(learn) if self._overlaps else None
                # Opponents expect the caller's thread, so the games stay on it.
                self.play(for_playing, is_learning=lambda: learning is not None and not learning.done())
                metrics = learning.result() if learning else learn()
            finally:
                self._is_cancelled = True  # after an error or Ctrl-C, the other thread stops too
        self.rollout, self._next_rollout = self._next_rollout, self.rollout
        return metrics

    def play(self, random: np.random.Generator, is_learning: Callable[[], bool] = lambda: False) -> None:
        """Collect the next rollout, with its returns. It has half the threads while the other job lasts."""

        def act(step: Rollout) -> None:
            thread_budget.set(self.threads - self.threads // 2 if is_learning() else self.threads)
            self.columns.write(step, self._columns())
            self.act(step, random)
            thread_budget.set(1)

        collect(self.batch, act, self.rollout, played := self._next_rollout, self.memories)
        if not (np.isfinite(played.state_values).all() and np.isfinite(played.log_probabilities).all()):
            raise FloatingPointError("the network gives NaN or infinity")
        played.returns[:] = self.returns(played)

    def _learn_on_this_thread(self, progress: float, random: np.random.Generator) -> Metrics:
        transitions = self.rollout.flattened()
        if self._overlaps:
            thread_budget.set(self.threads // 2)
        with training_thread(self.device, self.settings.torch_threads), denormals_flushed():
            metrics = self.learn(transitions, progress, random)
        returns = transitions.returns[transitions.has_return, 0]
        errors = returns - transitions.action_values[transitions.has_return, 0]
        return metrics | {"explained_variance": 1 - float(errors.var()) / max(float(returns.var()), 1e-8)}

    def minibatches(self, transitions: Rollout, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield the rows of each minibatch, in one pass over the transitions that have their returns."""
        rows, count = random.permutation(np.flatnonzero(transitions.has_return)), self.settings.minibatches
        rows = np.resize(rows, max(len(rows), count))  # repeats rows, if a minibatch would be empty
        return self.until_cancelled(np.array_split(rows, count))

    def until_cancelled(self, minibatches: Iterable[Item]) -> Iterator[Item]:
        """Yield `minibatches`, and stop the learning thread if the other has had an error."""
        for minibatch in minibatches:
            if self._is_cancelled:
                raise InterruptedError
            yield minibatch

    def _try_network(self) -> tuple[int, int]:
        """Run the network in both roles, and return the size of its input and how many seats it values.

        This refuses a wrong one now, and compiles off the run's clock.
        """
        observations, masks = self.batch.observations[:2].copy(), self.batch.masks[:2].copy()
        memory = blank_memory(self.network, len(masks))
        self.require_outputs(scores := self.actor(observations, masks, memory))
        inputs = self.policy.encode(observations, actions := masks.argmax(1))
        logits, _, values, _ = self.policy(inputs, masks, actions[:, None], memory, [len(masks)])
        if values.shape[1] != scores.values.shape[-1]:
            raise ValueError(f"{class_name(self.network)} and its actor must value the same number of seats")
        (values.sum() if logits is None else values.sum() + logits.sum()).backward()
        self.network.zero_grad()
        return inputs.shape[1], values.shape[1]

    def check_network(self) -> None:
        """Check what the network gives too, since finite weights can still overflow."""
        super().check_network()
        memory = blank_memory(self.network, len(self.batch))
        with evaluation_mode(self.network):
            self.actor.refresh()
            logits, values, _ = self.actor(self.batch.observations.copy(), self.batch.masks.copy(), memory)
        legal = self.batch.masks != 0
        has_bad_logits = logits is not None and np.isnan(logits[legal]).any()
        if has_bad_logits or not np.isfinite(values[legal] if values.ndim == 3 else values).all():
            raise FloatingPointError("the network gives NaN or infinity")

    def carried(self) -> dict[str, np.ndarray]:
        """Return the rollout that has not been learnt from yet, and any memories."""
        arrays = {f"rollout/{name}": column for name, column in self.rollout._asdict().items()}
        return {name: array for name, array in (arrays | {"memories": self.memories}).items() if array.size}

    def snapshot(self) -> dict[str, np.ndarray]:
        """Copy all but that rollout, since the next update writes only into the other."""
        return {
            name: each if name.startswith("rollout/") else each.copy()
            for name, each in self.carried().items()
        }

    def check_carried(self) -> None:
        """Check the numbers that compiled code uses as indices."""
        game, actions = self.batch.game, self.rollout.actions
        has_real_actions = (
            actions[..., 0].min() >= 0 and actions.min() >= -1 and actions.max() < game.action_count
        )
        if not has_real_actions or not np.isin(self.rollout.seats, range(NO_SEAT, game.players)).all():
            raise ValueError("it holds an action or a seat that does not exist")


def as_numbers(metrics: dict[str, torch.Tensor]) -> Metrics:
    """Return the mean of each of `metrics`. This is the one point at which learning waits for the device."""
    means = torch.stack([each.detach().float().mean() for each in metrics.values()]).tolist()
    if not np.isfinite(means).all():
        raise FloatingPointError("the loss or its gradient is NaN or infinite")
    return dict(zip(metrics, means, strict=True))
