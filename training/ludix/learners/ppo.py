"""Proximal policy optimisation, with one network playing all the learner's seats."""

import numpy as np
import torch
from torch import nn

from ludix.learners import drills
from ludix.learners.actor_learner import ActorLearner, Metrics, as_numbers
from ludix.learners.base import Peers
from ludix.learners.exploration import sample_from_policy
from ludix.learners.optimiser import MixedPrecisionAdam, clip_gradients
from ludix.learners.returns import lambda_returns
from ludix.learners.rollout import Rollout
from ludix.learners.settings import PPOSettings
from ludix.networks.modules import class_name, copy_of, to_device
from ludix.networks.outputs import seat_shares
from ludix.networks.policy import Scores
from ludix_core.envs.seated import SeatedBatch


class PPO(ActorLearner):
    """PPO's clipped loss, with GAE, an entropy bonus, and optional shaping, symmetries and clock drills."""

    settings: PPOSettings
    sampled_actions = 2

    def __init__(self, settings: PPOSettings, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        game = batch.game
        self.shaping = game.checked_shaping(settings.shaping)
        self.symmetries = game.symmetries() if settings.symmetries else []
        if len(self.symmetries) == 1:
            raise ValueError(f"{game.name} has no symmetries to learn from")
        super().__init__(settings, network, batch, peers)
        self.optimiser = MixedPrecisionAdam(network.parameters(), eps=1e-6)

    def require_outputs(self, scores: Scores) -> None:
        if scores.logits is None:
            raise ValueError(
                f"{class_name(self.network)} values actions and has no policy: train it with the algorithm td"
            )

    def act(self, step: Rollout, random: np.random.Generator) -> None:
        """Sample from the policy. In a drill, an action that would draw the game gets `stalling_reward`."""
        settings, batch = self.settings, self.batch
        batch.observe_movers(step.observations, step.masks)
        has_drills = settings.clock_drills and drills.has_clock(batch.game)
        if has_drills:
            drilled = drills.show_short_clocks(batch, step.observations, settings.clock_drills, random)
        scores = self.actor(step.observations, step.masks)
        if (
            self.shaping and scores.is_exact is not None
        ):  # learnt values lack the potential, so these must too
            games, actions = np.nonzero(scores.is_exact)
            scores.values[games, actions] -= self._potentials(step)[games]
        sample_from_policy(scores, step, random)
        if has_drills:
            stalled = drills.which_stall(batch, drilled, step.actions[:, 0])
            step.returns[stalled] = settings.stalling_reward * seat_shares(step.returns.shape[1])

    def returns(self, rollout: Rollout) -> np.ndarray:
        """Return the λ-returns. A potential added to every value acts as its changes added to the rewards."""
        potentials = (
            self._potentials(rollout.flattened()).reshape(rollout.returns.shape) if self.shaping else 0
        )
        shaped = rollout._replace(
            action_values=rollout.action_values + potentials, state_values=rollout.state_values + potentials
        )
        return lambda_returns(shaped, self.settings.discount, self.settings.gae_lambda) - potentials

    def _potentials(self, transitions: Rollout) -> np.ndarray:
        movers = self.shaping * self.batch.game.potential(transitions.observations)
        return np.outer(movers, seat_shares(transitions.returns.shape[1])).astype(np.float32)  # [B, S]

    def learn(self, transitions: Rollout, progress: float, random: np.random.Generator) -> Metrics:
        settings = self.settings
        entropy_weight = settings.scheduled("entropy", progress)
        advantages = transitions.returns[:, 0] - transitions.state_values[:, 0]  # the mover's; NaN if pending
        advantages = (advantages - np.nanmean(advantages)) / (np.nanstd(advantages) + 1e-4)
        # Nothing played under a symmetry, so the old policy there is the network before this update.
        old_policy = copy_of(self.policy).requires_grad_(False) if self.symmetries else None

        losses, log_ratios = [], []
        for _ in range(settings.epochs):
            for rows in self.minibatches(transitions, random):
                minibatch = transitions.take(rows)
                old_log_probabilities = to_device(minibatch.log_probabilities, self.device)
                if old_policy is not None:
                    minibatch = minibatch.transformed(self.symmetries[random.integers(len(self.symmetries))])
                    old_log_probabilities = evaluate_actions(old_policy, minibatch)[0]

                log_probabilities, entropies, values = evaluate_actions(self.synchronised, minibatch)
                log_ratio = log_probabilities - old_log_probabilities
                advantage = to_device(advantages[rows], self.device)
                policy_loss = clipped_loss(log_ratio.exp(), advantage, settings.clip)
                errors = values - to_device(minibatch.returns, self.device)  # [B, S]
                if minibatch.is_exact.any():
                    errors = errors * to_device(~minibatch.is_exact[:, None], self.device)
                value_loss = errors.square().mean()
                entropy = entropies.mean()
                loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy

                self.optimiser.zero_grad()
                loss.backward()
                gradient_norm = clip_gradients(self.parameters, settings.max_gradient_norm)
                self.optimiser.step()

                losses.append(torch.stack([policy_loss, value_loss, entropy, gradient_norm]).detach())
                log_ratios.append(log_ratio.detach())

        names = ("policy_loss", "value_loss", "entropy", "gradient_norm")
        metrics = dict(zip(names, torch.stack(losses).T, strict=True))
        log_ratio = torch.cat(log_ratios)
        metrics["kl"] = log_ratio.exp() - 1 - log_ratio
        metrics["clip_share"] = (log_ratio.exp() - 1).abs() > settings.clip
        return as_numbers(metrics) | {"entropy_weight": entropy_weight}


def evaluate_actions(
    policy: nn.Module, minibatch: Rollout
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return log π of the actions taken [B], the entropies [B], and the values to train [B, S].

    With sampled actions, each stands for w times its own probability. Otherwise every w is 1.

        log π(a) = logit(a) - log Σ w(b) exp(logit(b))
        entropy  = -Σ w(b) π(b) log π(b)
    """
    logits, taken, values = policy(minibatch.observations, minibatch.masks, minibatch.actions)
    if minibatch.actions.shape[1] > 1:
        weighted = logits + to_device(minibatch.log_weights, logits.device)
        log_policy = logits - weighted.logsumexp(1, keepdim=True)
    else:
        weighted, log_policy = logits, logits.log_softmax(1)
    # `softmax`, since `exp` is slow on the huge negative numbers of illegal actions.
    entropies = -(weighted.softmax(1) * log_policy).sum(1)
    return log_policy.gather(1, taken)[:, 0], entropies, values


def clipped_loss(ratio: torch.Tensor, advantage: torch.Tensor, clip: float) -> torch.Tensor:
    """Return PPO's loss, which gains nothing from a `ratio` of probabilities further than `clip` from 1."""
    return -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
