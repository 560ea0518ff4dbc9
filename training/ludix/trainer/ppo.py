"""One PPO update on one rollout."""

import numpy as np
import torch
from torch import nn

from ludix.networks import policy_and_value
from ludix.trainer.rollout import Rollout
from ludix.trainer.settings import Settings


def update(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    rollout: Rollout,
    settings: Settings,
    entropy_weight: float,
    random: np.random.Generator,
) -> dict[str, float]:
    """Gives the mean of each metric over the minibatches."""
    decisions, ready = rollout.decisions, rollout.ready
    returns = rollout.advantages + decisions.values
    spread = rollout.advantages[ready].std()
    advantages = (rollout.advantages - rollout.advantages[ready].mean()) / (spread + 1e-4)
    measured = []
    for _ in range(settings.epochs):
        for rows in np.array_split(random.permutation(ready), settings.minibatches):
            log_policy, values = policy_and_value(
                network, decisions.observations[rows], decisions.masks[rows]
            )
            actions, old_log_probabilities, advantage, target = (
                torch.from_numpy(column[rows]).to(values.device)
                for column in (decisions.actions, decisions.log_probabilities, advantages, returns)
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
            gradient_norm = nn.utils.clip_grad_norm_(network.parameters(), settings.max_gradient_norm)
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
