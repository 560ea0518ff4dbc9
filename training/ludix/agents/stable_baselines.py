"""A Stable-Baselines3 model as a network. Nothing here imports that library: a user who has a model did."""

import inspect
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix_core import Game


class SB3Network(nn.Module):
    """A model or its policy, with the logits and values that Ludix asks of a network.

    It gets the observation that it was trained on, flat or planes, through its `VecNormalize` if it had one.
    A DQN's logits are its Q-values. Ludix applies the masks, even to a model that never used them.
    """

    def __init__(self, model: Any, game: Game) -> None:
        super().__init__()
        self.policy = getattr(model, "policy", model)
        self.normaliser = model.get_vec_normalize_env() if self.policy is not model else None
        shapes = {(game.layout.size,): None} | (
            {game.images.HIGHEST.shape: game.images.planes} if game.images else {}
        )
        seen, acting = self.policy.observation_space, self.policy.action_space
        if seen.shape not in shapes or getattr(acting, "n", None) != game.action_count:
            raise ValueError(
                f"this model takes observations of shape {seen.shape} and has the actions {acting}, but "
                f"{game.name} has {' or '.join(map(str, shapes))} and Discrete({game.action_count})"
            )
        is_readable = any(
            hasattr(self.policy, name) for name in ("q_net", "quantile_net", "get_distribution")
        )
        if not is_readable or hasattr(self.policy, "lstm_actor"):
            raise ValueError(
                f"{type(self.policy).__name__} is not a feed-forward policy or Q-network: wrap it in an Agent"
            )
        self.draw_planes = shapes[seen.shape]

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits and the values."""
        policy, seen = self.policy, self.draw_planes(observations) if self.draw_planes else observations
        if self.normaliser:
            normalised = self.normaliser.normalize_obs(seen.cpu().numpy())
            seen = torch.from_numpy(np.asarray(normalised)).to(seen)
        if hasattr(policy, "get_distribution"):
            is_maskable = "action_masks" in inspect.signature(policy.get_distribution).parameters
            found = policy.get_distribution(seen, *[masks.cpu().numpy()] * is_maskable)
            return found.distribution.logits, policy.predict_values(seen)
        values = policy.q_net(seen) if hasattr(policy, "q_net") else policy.quantile_net(seen).mean(1)
        return values, values.masked_fill(~masks, -torch.inf).amax(1)
