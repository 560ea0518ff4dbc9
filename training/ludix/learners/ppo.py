"""Self-play PPO: `PPO.update` collects a rollout with its advantages, and descends the clipped loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.learners.base import Learner, Peers
from ludix.learners.optimiser import MixedPrecisionAdam, clip_gradients
from ludix.learners.ppo_play import Rollout
from ludix.learners.ppo_schedules import Overlapped, schedule_for
from ludix.learners.settings import PPOSettings
from ludix.memory import require_memory, reuse_freed_blocks
from ludix.networks import ValueNetwork
from ludix.networks.modules import class_name, unwrapped
from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch
from ludix_core.layout import Symmetry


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
        reuse_freed_blocks()
        self.symmetries = game.symmetries() if settings.symmetries else []
        if len(self.symmetries) == 1:
            raise ValueError(f"{game.name} has no symmetries to learn from")
        self.schedule = schedule_for(network, batch, settings, peers)
        self.optimiser = MixedPrecisionAdam(
            network.parameters(), eps=1e-6, fused=isinstance(self.schedule, Overlapped) or None
        )

    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Collect one rollout, learn from one, and return the metrics."""
        settings, entropy = self.settings, self.settings.scheduled("entropy", progress)
        metrics = {"entropy_weight": entropy}

        def learn(judge: Any, rollout: Rollout, random: np.random.Generator) -> None:
            metrics.update(update(judge, self.optimiser, rollout, settings, entropy, random, self.symmetries))

        self.schedule.play_and_learn(learn, random)
        return metrics

    def check_network(self) -> None:
        """Check what the network gives, since finite weights can still overflow."""
        self.schedule.decider()(self.batch, np.random.default_rng(0))

    def carried(self) -> dict[str, np.ndarray]:
        """Return the decisions that have not been learnt from yet."""
        return self.schedule.carried()


def _least_bytes(game: Game, settings: PPOSettings) -> int:
    """Count the memory of the decisions and of one minibatch's policies, whatever the network."""
    decision = game.layout.size * game.layout.dtype.itemsize + game.action_count
    in_rollout = settings.parallel_games * (settings.horizon + game.players + 1)
    in_minibatch = settings.parallel_games * settings.horizon // settings.minibatches
    return in_rollout * decision + in_minibatch * (decision + 6 * 4 * game.action_count)


def clipped_loss(ratio: torch.Tensor, advantage: torch.Tensor, clip: float) -> torch.Tensor:
    """Return PPO's loss, which gains nothing from a `ratio` of probabilities further than `clip` from 1."""
    return -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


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
    decisions, ready = rollout.decisions, np.flatnonzero(rollout.is_ready)
    returns, own = rollout.advantages + decisions.valued()[0], rollout.advantages[:, 0]
    spread = own[ready].std()
    advantages = (own - own[ready].mean()) / (spread + 1e-4)
    measured: list[list[float]] = []
    for _ in range(settings.epochs):
        for rows in np.array_split(random.permutation(ready), settings.minibatches):
            chosen = type(decisions)(*(column[rows] for column in decisions))
            if symmetries:
                chosen = chosen.transformed(symmetries[int(random.integers(len(symmetries)))])
            log_probabilities, entropies, values = chosen.judged_by(network)
            old_log_probabilities, advantage, target = (
                torch.from_numpy(column).to(values.device)
                for column in (chosen.log_probabilities, advantages[rows], returns[rows])
            )
            log_ratio = log_probabilities - old_log_probabilities
            ratio, entropy = log_ratio.exp(), entropies.mean()
            policy_loss = clipped_loss(ratio, advantage, settings.clip)
            value_loss = (values - target).square().mean()
            loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy

            optimiser.zero_grad()
            loss.backward()
            gradient_norm = clip_gradients(network, settings.max_gradient_norm)
            if not gradient_norm.isfinite():
                raise FloatingPointError("the gradient is NaN or infinite")
            optimiser.step()

            kl, clip_share = (
                (ratio - 1 - log_ratio).mean(),
                ((ratio - 1).abs() > settings.clip).float().mean(),
            )
            measured.append(
                [x.item() for x in (policy_loss, value_loss, entropy, kl, clip_share, gradient_norm)]
            )
    names = ("policy_loss", "value_loss", "entropy", "kl", "clip_share", "gradient_norm")
    explained = 1 - float(spread) ** 2 / max(float(returns[ready, 0].var()), 1e-8)
    return dict(zip(names, np.mean(measured, axis=0).tolist(), strict=True)) | {
        "explained_variance": explained
    }
