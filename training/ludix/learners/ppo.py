"""Self-play PPO, whole: `PPO.update` collects a rollout, estimates its advantages, and descends the loss.

Seats act several times in a row, and there are up to six, so a decision's successor is the same
seat's next decision in that game. One with no successor yet waits for the next rollout. That way every
decision is trained on once, and each seat's last one always receives the final reward.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from ludix.agents.base import sample
from ludix.learners.base import Learner, Peers
from ludix.learners.optimiser import MixedPrecisionAdam, clip_gradients
from ludix.learners.settings import PPOSettings
from ludix.memory import require_memory
from ludix.networks import ValueNetwork, policy_and_value
from ludix.networks.base import is_shipped
from ludix.networks.modules import class_name, unwrapped
from ludix_core import Batch, Game
from ludix_core.compiling import compiled
from ludix_core.envs.seated import SeatedBatch
from ludix_core.layout import Symmetry
from ludix_core.state import NOBODY

# In place of a decision's index.
NONE_YET, NO_SUCCESSOR = -1, -2


class PPO(Learner):
    """Proximal policy optimisation, with one network playing all the learner's seats."""

    settings: PPOSettings

    def __init__(self, settings: PPOSettings, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        super().__init__(settings, network, batch, peers)
        game = batch.game
        if not any(each.requires_grad for each in network.parameters()):
            raise ValueError(f"{class_name(network)} has no parameters to train")
        if isinstance(unwrapped(network), ValueNetwork):
            raise ValueError(
                f"{class_name(network)} values actions and has no policy: train it with the algorithm td"
            )
        require_memory("the rollout", peers.on_this_machine * _least_bytes(game, settings))
        self.synchronised = peers.synchronised(network, find_unused_parameters=not is_shipped(network))
        self.optimiser = MixedPrecisionAdam(network.parameters(), eps=1e-6)
        drill = ClockDrill(settings.clock_drills, settings.stalling_reward) if settings.clock_drills else None
        self.collector = Collector(batch, settings.horizon, drill, game.checked_shaping(settings.shaping))
        self.symmetries = game.symmetries() if settings.symmetries else []
        if len(self.symmetries) == 1:
            raise ValueError(f"{game.name} has no symmetries to learn from")

    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Collect one rollout, learn from it, and return the metrics."""
        settings, entropy_weight = self.settings, self.settings.scheduled("entropy", progress)
        self.network.eval()
        rollout = self.collector.collect(self.network, random, settings.discount, settings.gae_lambda)
        self.network.train()
        losses = update(
            self.synchronised, self.optimiser, rollout, settings, entropy_weight, random, self.symmetries
        )

        return losses | {"entropy_weight": entropy_weight}

    def check_network(self) -> None:
        """Check what the network gives, since finite weights can still overflow."""
        self.collector.evaluate(self.network.eval())

    def carried(self) -> dict[str, np.ndarray]:
        """Return the decisions that wait for their seats' next ones."""
        return self.collector.carried()


def _least_bytes(game: Game, settings: PPOSettings) -> int:
    """Count the memory of the decisions and of one minibatch's policies, whatever the network."""
    decision = game.layout.size * game.layout.dtype.itemsize + game.action_count
    in_rollout = settings.parallel_games * (settings.horizon + game.players + 1)
    in_minibatch = settings.parallel_games * settings.horizon // settings.minibatches
    return in_rollout * decision + in_minibatch * (decision + 6 * 4 * game.action_count)


class Decisions(NamedTuple):
    """What the policy saw and did, with one row for each decision."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    log_probabilities: np.ndarray
    values: np.ndarray

    def transformed(self, symmetry: Symmetry) -> "Decisions":
        """Return the same decisions as they look under `symmetry`."""
        return self._replace(
            observations=self.observations.take(symmetry.observation, 1),
            masks=self.masks.take(symmetry.action, 1),
            actions=symmetry.action.argsort()[self.actions],
        )


class Rollout(NamedTuple):
    """The decisions between two updates, and their advantages."""

    decisions: Decisions
    ready: np.ndarray  # the indices of the decisions to train on
    advantages: np.ndarray


class ClockDrill(NamedTuple):
    """Practice at a game's draw clock, for a `share` of the decisions.

    Sampling always ends a stand-off, so in self-play waiting costs nothing and the clock never runs out. The
    longer a policy trains, the more surely its best action waits, and so draws. In a drill the mover is shown
    its last turn before the draw. If it waits, that decision ends with `reward`. The game itself goes on.
    """

    share: float
    reward: float

    def show_short_clocks(self, batch: Batch, random: np.random.Generator) -> np.ndarray:
        """Choose games to drill, change their observations until the next step, and return them."""
        games = np.flatnonzero(random.random(batch.size) < self.share)
        states = batch.snapshot(games)
        changed = batch.game.run_down_clock(states, 1 + random.integers(batch.game.players, size=len(games)))
        for game, state in zip(games[changed], states[changed], strict=True):
            batch.game.observation.observe(state, int(state["to_move"]), batch.observations[game])
        return games[changed]

    def which_stall(self, batch: Batch, games: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return those of `games` whose action would let a clock on its last turn run out."""
        states = batch.snapshot(games)
        batch.game.run_down_clock(states, np.ones(len(games), np.int64))
        for row, game in enumerate(games):
            batch.game.loops.try_action(states[row : row + 1], actions[game])
        return games[states["over"] & (states["winner"] == NOBODY)]


class Collector:
    """The learner's decisions in the games of a `batch`, a rollout at a time."""

    def __init__(
        self, batch: SeatedBatch, horizon: int, drill: ClockDrill | None = None, shaping: float = 0.0
    ) -> None:
        self.batch, self.shaping = batch, shaping
        self.drill = drill if type(batch.game).run_down_clock is not Game.run_down_clock else None
        # The first rows carry each game's waiting decisions over, one row a seat.
        self.is_waiting = np.zeros((batch.size, batch.game.players), bool)
        self._last_rows: np.ndarray | None = None  # where they are until then
        rows = self.is_waiting.size + batch.size * horizon
        self.decisions = Decisions(
            np.zeros((rows, batch.observations.shape[1]), batch.observations.dtype),
            np.zeros((rows, batch.masks.shape[1]), np.int8),
            np.zeros(rows, np.int64),
            np.zeros(rows, np.float32),
            np.zeros(rows, np.float32),
        )

    def collect(
        self, network: nn.Module, random: np.random.Generator, discount: float, gae_lambda: float
    ) -> Rollout:
        """Play `horizon` actions in each game, and link each decision to its seat's next."""
        batch, games, carried = self.batch, np.arange(self.batch.size), self.is_waiting.size
        self._carry_over()
        waiting = np.where(self.is_waiting, np.arange(carried).reshape(self.is_waiting.shape), NONE_YET)
        successors = np.full(len(self.decisions.actions), NONE_YET)
        final_rewards = np.zeros(len(successors), np.float32)
        for first_row in range(carried, len(successors), batch.size):
            drilled = self.drill.show_short_clocks(batch, random) if self.drill else games[:0]
            log_policy, values = self.evaluate(network)
            actions = sample(log_policy, batch.masks, random.random(batch.size))
            taken = (batch.observations, batch.masks, actions, log_policy[games, actions], values)
            for column, entries in zip(self.decisions, taken, strict=True):
                column[first_row : first_row + batch.size] = entries

            previous = waiting[games, seats := batch.seats]
            successors[previous[previous >= 0]] = first_row + games[previous >= 0]
            waiting[games, seats] = first_row + games
            if self.drill:
                stalled = self.drill.which_stall(batch, drilled, actions)
                successors[first_row + stalled], final_rewards[first_row + stalled] = (
                    NO_SUCCESSOR,
                    self.drill.reward,
                )
                waiting[stalled, seats[stalled]] = NONE_YET

            rewards, done = batch.advance(actions)
            last = done[:, None] & (waiting >= 0)
            successors[waiting[last]], final_rewards[waiting[last]] = NO_SUCCESSOR, rewards[last]
            waiting[done] = NONE_YET

        self._last_rows = waiting
        advantages = np.zeros(len(successors), np.float32)
        estimate_advantages(self._values(), successors, final_rewards, discount, gae_lambda, advantages)
        return Rollout(self.decisions, np.flatnonzero(successors != NONE_YET), advantages)

    def _values(self) -> np.ndarray:
        """A potential added to each value gives the same advantages as its changes added to rewards."""
        values, observations = self.decisions.values, self.decisions.observations
        return values + self.shaping * self.batch.game.potential(observations) if self.shaping else values

    def evaluate(self, network: nn.Module) -> tuple[np.ndarray, np.ndarray]:
        """Return the network's log-policy and value in each game."""
        with torch.no_grad():
            output = policy_and_value(network, self.batch.observations, self.batch.masks)
        log_policy, values = (part.cpu().numpy() for part in output)
        if not np.isfinite(values).all() or np.isnan(log_policy[:, 0]).any():
            raise FloatingPointError("the network gives NaN or infinity")
        return log_policy, values

    def carried(self) -> dict[str, np.ndarray]:
        """Return which seats have a decision that waits, and those decisions."""
        self._carry_over()
        columns = self.decisions._asdict().items()
        return {"waiting": self.is_waiting} | {
            name: column[: self.is_waiting.size] for name, column in columns
        }

    def _carry_over(self) -> None:
        """Move the decisions that the last rollout left waiting into the first rows, once."""
        if self._last_rows is not None:
            self.is_waiting[:] = self._last_rows != NONE_YET
            for column in self.decisions:
                column[np.flatnonzero(self.is_waiting)] = column[self._last_rows[self.is_waiting]]
            self._last_rows = None


@compiled
def estimate_advantages(
    values: np.ndarray,
    successors: np.ndarray,
    final_rewards: np.ndarray,
    discount: float,
    gae_lambda: float,
    advantages: np.ndarray,
) -> None:
    """Write each decision's generalised advantage estimate. A successor always has a higher index."""
    for decision in range(len(values) - 1, -1, -1):
        successor = successors[decision]
        if successor == NO_SUCCESSOR:
            advantages[decision] = final_rewards[decision] - values[decision]
        elif successor != NONE_YET:
            target = discount * (values[successor] + gae_lambda * advantages[successor])
            advantages[decision] = target - values[decision]


def update(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    rollout: Rollout,
    settings: PPOSettings,
    entropy_weight: float,
    random: np.random.Generator,
    symmetries: Sequence[Symmetry] = (),
) -> dict[str, float]:
    """Descend PPO's clipped loss on one rollout, and return each metric's mean over the minibatches."""
    decisions, ready = rollout.decisions, rollout.ready
    returns = rollout.advantages + decisions.values
    spread = rollout.advantages[ready].std()
    advantages = (rollout.advantages - rollout.advantages[ready].mean()) / (spread + 1e-4)
    measured = []
    for _ in range(settings.epochs):
        for rows in np.array_split(random.permutation(ready), settings.minibatches):
            chosen = Decisions(*(column[rows] for column in decisions))
            if symmetries:
                chosen = chosen.transformed(symmetries[int(random.integers(len(symmetries)))])
            log_policy, values = policy_and_value(network, chosen.observations, chosen.masks)
            actions, old_log_probabilities, advantage, target = (
                torch.from_numpy(column).to(values.device)
                for column in (chosen.actions, chosen.log_probabilities, advantages[rows], returns[rows])
            )
            log_ratio = log_policy.gather(1, actions[:, None])[:, 0] - old_log_probabilities
            ratio = log_ratio.exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
            value_loss = (values - target).square().mean()
            # `softmax`, since `exp` is slow on the huge negative numbers of illegal actions.
            entropy = -(log_policy.softmax(1) * log_policy).sum(1).mean()
            loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy

            optimiser.zero_grad()
            loss.backward()
            gradient_norm = clip_gradients(network, settings.max_gradient_norm)
            if not gradient_norm.isfinite():
                raise FloatingPointError("the gradient is NaN or infinite")
            optimiser.step()

            kl, clip_share = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            measured.append(
                [x.item() for x in (policy_loss, value_loss, entropy, kl, clip_share, gradient_norm)]
            )
    names = ("policy_loss", "value_loss", "entropy", "kl", "clip_share", "gradient_norm")
    explained = 1 - float(spread) ** 2 / max(float(returns[ready].var()), 1e-8)
    return dict(zip(names, np.mean(measured, axis=0).tolist(), strict=True)) | {
        "explained_variance": explained
    }
