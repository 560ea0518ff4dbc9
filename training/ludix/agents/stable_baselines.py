"""A Stable-Baselines3 model as an agent. Nothing here imports that library: a user who has a model did."""

import functools
import inspect
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.agents.network import OWN_REWARDS, NetworkAgent
from ludix.games import game_of
from ludix.importing import class_if_imported
from ludix_core import Batch, Game

_STOCK_POLICIES = (
    "stable_baselines3.common.policies.ActorCriticPolicy",
    "sb3_contrib.common.maskable.policies.MaskableActorCriticPolicy",
)
_GIVE_NORMALISER = (
    "load it with the statistics that were saved beside it, as in "
    'MaskablePPO.load("model.zip", env=VecNormalize.load("statistics.pkl", envs))'
)


class SB3Agent(NetworkAgent, may_remember=False):
    """A model, which sees what it learnt on, and gives values in the game's units."""

    def __init__(self, name: str, game: Game, model: Any) -> None:
        network = SB3Network(model.policy, game, model.get_vec_normalize_env())
        if model.num_timesteps:
            _require_same_observations(model, network)
        envs = getattr(model.get_env(), "unwrapped", None)
        has_own_rewards = getattr(envs, "has_own_rewards", False)
        super().__init__(name, game, network, shaping=0 if has_own_rewards else getattr(envs, "shaping", 0))
        self.training_steps = int(model.num_timesteps)
        if _has_lost_its_normaliser(model):
            self.why_no_values = (
                f"{name} has lost its VecNormalize, and so the units of its values: {_GIVE_NORMALISER}"
            )
        elif has_own_rewards:
            self.why_no_values = OWN_REWARDS.format(name)

    def outputs(
        self, observations: np.ndarray, masks: np.ndarray, memory: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        logits, values = super().outputs(observations, masks)
        return logits, values.clamp(-1, 1)  # a critic has no bounds, but a game's rewards do


class SB3Network(nn.Module):
    """A Stable-Baselines3 policy as a network, for when you have no model to give as the agent.

    A DQN's logits are its Q-values. Ludix applies the masks, even to a policy that never used them.

    Args:
        policy: The policy, which takes flat observations or any of the game's images.
        game: What it plays: an environment, a batch, a `Game` or a game's name.
        normaliser: The `VecNormalize` that it learnt under, or None if it saw observations unchanged.
    """

    def __init__(self, policy: Any, game: Any, normaliser: Any) -> None:
        super().__init__()
        game = game_of(game)
        self.policy, self.game, self.normaliser = policy, game, normaliser
        shapes = game.images_by_shape()
        seen, acting = policy.observation_space, policy.action_space
        if seen.shape not in shapes or getattr(acting, "n", None) != game.action_count:
            raise ValueError(
                f"this model takes observations of shape {seen.shape} and has the actions {acting}, but "
                f"{game.name} has {' or '.join(map(str, shapes))} and Discrete({game.action_count})"
            )
        is_readable = any(hasattr(policy, name) for name in ("q_net", "quantile_net", "get_distribution"))
        if not is_readable or hasattr(policy, "lstm_actor"):
            raise ValueError(
                f"{type(policy).__name__} is not a feed-forward policy or Q-network: wrap it in an Agent"
            )
        images = shapes[seen.shape]
        self.draw_planes = images.planes if images else None
        self.highest = images.HIGHEST if images else game.layout.highest
        if seen.low.any() or not np.array_equal(seen.high, self.highest):
            raise _transformed()

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits and the values."""
        seen, normaliser = (
            self.draw_planes(observations) if self.draw_planes else observations,
            self.normaliser,
        )
        if normaliser and normaliser.norm_obs:
            mean, variance = (
                torch.from_numpy(each) for each in (normaliser.obs_rms.mean, normaliser.obs_rms.var)
            )
            scaled = (seen.cpu().double() - mean) / (variance + normaliser.epsilon).sqrt()
            seen = scaled.to(seen).clamp(-normaliser.clip_obs, normaliser.clip_obs)
        logits, values = self._of_policy(seen, masks)
        return logits, values * float(normaliser.unnormalize_reward(1.0)) if normaliser else values

    def _of_policy(self, seen: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        policy = self.policy
        if not hasattr(policy, "get_distribution"):
            values = policy.q_net(seen) if hasattr(policy, "q_net") else policy.quantile_net(seen).mean(1)
            return values, values.masked_fill(~masks, -torch.inf).amax(1)
        if self._is_the_librarys_own():  # straight from the layers, since a distribution cannot be exported
            features = policy.pi_features_extractor(seen.float())
            logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
        else:
            is_maskable = "action_masks" in inspect.signature(policy.get_distribution).parameters
            arguments = (seen, masks.cpu().numpy()) if is_maskable else (seen,)
            logits = policy.get_distribution(*arguments).distribution.logits
        return logits, policy.predict_values(seen)

    def _is_the_librarys_own(self) -> bool:
        """Tell whether its distribution comes straight from its layers, as in the library's own classes."""
        names = ("get_distribution", "_get_action_dist_from_latent")
        return any(
            all(getattr(type(self.policy), name) is getattr(stock, name) for name in names)
            for stock in filter(None, map(class_if_imported, _STOCK_POLICIES))
        )


def _require_same_observations(model: Any, network: SB3Network) -> None:
    """Refuse a model whose last observation in training is not one that `network` would show it."""
    normaliser, is_lost = network.normaliser, _has_lost_its_normaliser(model)
    if normaliser and normaliser.norm_obs and normaliser.obs_rms.count < 1:
        raise ValueError(f"this model's VecNormalize has never seen an observation: {_GIVE_NORMALISER}")
    last = model._last_original_obs if normaliser and normaliser.norm_obs else model._last_obs
    is_raw = not is_lost if last is None else _could_be_raw(last, network)
    if not is_raw and is_lost:
        raise ValueError(f"this model learnt under VecNormalize, and has lost it: {_GIVE_NORMALISER}")
    if not is_raw:
        raise _transformed()


def _has_lost_its_normaliser(model: Any) -> bool:
    """A model notes its raw observation only under `VecNormalize`, but a DQN else notes the one before."""
    original, last = model._last_original_obs, model._last_obs
    if original is None or model.get_vec_normalize_env():
        return False
    if not hasattr(model, "replay_buffer"):
        return True
    return last is not None and (last.min() < 0 <= original.min() or np.array_equal(original, last))


def _could_be_raw(observations: np.ndarray, network: SB3Network) -> bool:
    in_whole_numbers = observations if network.draw_planes else observations[:, _whole_entries(network.game)]
    is_in_range = ((observations >= 0) & (observations <= network.highest)).all()
    return bool(is_in_range and not (in_whole_numbers % 1).any())


@functools.cache
def _whole_entries(game: Game) -> np.ndarray:
    """Tell which entries of an observation never hold a fraction, from some random play."""
    batch, is_whole = Batch(game, 64, 0), np.ones(game.layout.size, bool)
    for _ in range(0 if game.layout.dtype.kind in "iu" else 100):
        batch.step(batch.random_actions())
        is_whole &= ~(batch.observations % 1).any(axis=0)
    return is_whole


def _transformed() -> ValueError:
    return ValueError(
        "this model learnt on observations that a wrapper had changed: give the agent as a function "
        "f(observations, masks) -> probabilities, which changes them likewise and then asks the model"
    )
