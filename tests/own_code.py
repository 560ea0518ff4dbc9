"""What a researcher brings, in a module that `module:name` can find."""

import dataclasses

import numpy as np
import torch

from ludix.learners.ppo import PPO
from ludix.learners.settings import PPOSettings
from ludix_core.options import option


@dataclasses.dataclass(frozen=True, kw_only=True)
class MagnetSettings(PPOSettings):
    pull: float = option(0.1, "The weight of the magnet.", within=(0, 100))


class Magnet(PPO):
    """It reads the whole policy, keeps a column, and carries a count of its own."""

    settings_type = MagnetSettings

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.updates = np.zeros(1)

    def update(self, progress, random):
        self.updates += 1
        return super().update(progress, random)

    def carried(self):
        return super().carried() | {"updates": self.updates}

    def extra_columns(self):
        return {"size": self.batch.state().sum(1)}

    def loss(self, minibatch):
        divergence = (minibatch.log_policy.exp() * minibatch.log_policy).sum(1) + minibatch.masks.sum(1).log()
        weights = self.settings.pull * (1 + minibatch.columns["size"] / 1000 + self.updates[0] / 1000)
        return super().loss(minibatch) | {"magnet": (weights * divergence).mean()}


class Attending(torch.nn.Module):
    """Its weights have the same shapes for any number of `heads`."""

    def __init__(self, game, heads=1, sizes=(), label="none"):
        super().__init__()
        self.arguments = (heads, sizes, label)
        self.attend = torch.nn.MultiheadAttention(16, heads, batch_first=True)
        self.out = torch.nn.Linear(128, game.action_count + 1)

    def forward(self, observations, masks):
        tokens = 4 * observations.view(-1, 8, 16)
        out = self.out(self.attend(tokens, tokens, tokens, need_weights=False)[0].flatten(1))
        return out[:, 1:], out[:, 0]


def misere(before, after, rewards, ended):
    return -rewards
