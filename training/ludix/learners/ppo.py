"""Proximal policy optimisation, with one network playing all the learner's seats."""

import functools
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from ludix.learners import drills
from ludix.learners.actor_learner import ActorLearner, Metrics, as_numbers
from ludix.learners.base import Peers
from ludix.learners.exploration import sample_from_policy
from ludix.learners.minibatch import Minibatch
from ludix.learners.optimiser import MixedPrecisionAdam, clip_gradients
from ludix.learners.returns import lambda_returns
from ludix.learners.rollout import NO_SEAT, Rollout
from ludix.learners.sequences import packed_minibatches
from ludix.learners.settings import PPOSettings
from ludix.networks.modules import class_name, copy_of
from ludix.networks.outputs import has_critic, memory_size, seat_shares
from ludix.networks.policy import Policy, Scores
from ludix_core.checks import brief
from ludix_core.envs.seated import SeatedBatch

Terms = dict[str, torch.Tensor]


class PPO(ActorLearner):
    """PPO's clipped loss, with GAE and an entropy bonus. A subclass overrides `loss` or `extra_columns`.

    Attributes:
        settings_type: The class of its settings. To add one, extend `PPOSettings`, and name that here.
        progress: How far the run has got, from 0 to 1, for schedules.
    """

    settings_type = PPOSettings
    settings: PPOSettings
    sampled_actions = 2
    progress = 0.0

    def __init__(self, settings: PPOSettings, network: nn.Module, batch: SeatedBatch, peers: Peers) -> None:
        game = batch.game
        self.shaping = settings.shaping if batch.own_potential else game.checked_shaping(settings.shaping)
        self.symmetries = game.symmetries() if settings.symmetries else []
        if len(self.symmetries) == 1:
            raise ValueError(f"{game.name} has no symmetries to learn from")
        super().__init__(settings, network, batch, peers)
        if self.symmetries and self.columns.names:
            raise ValueError(f"symmetries cannot transform the rollout's column {self.columns.names[0]!r}")
        self.optimiser = MixedPrecisionAdam(network.parameters(), eps=1e-6)

    def loss(self, minibatch: Minibatch) -> Terms:
        """Return the terms of the loss by name, already weighted. Their sum is descended, and each is logged.

        They are `policy_loss`, `value_term` and `entropy_term`. It may run while the games move on, so it
        must not read `batch`.
        """
        settings, advantages = self.settings, minibatch.advantages
        ratio = minibatch.log_ratios.exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        return {
            "policy_loss": -torch.min(ratio * advantages, clipped * advantages).mean(),
            "value_term": settings.value_weight * minibatch.value_loss,
            "entropy_term": -settings.scheduled("entropy", self.progress) * minibatch.entropies.mean(),
        }

    def require_outputs(self, scores: Scores) -> None:
        if scores.logits is None:
            raise ValueError(
                f"{class_name(self.network)} values actions and has no policy: train it with the algorithm td"
            )

    def act(self, step: Rollout, random: np.random.Generator) -> None:
        """Sample from the policy. In a drill, an action that would draw the game gets `stalling_reward`."""
        settings, batch, valued_seats = self.settings, self.batch, step.returns.shape[1]
        batch.observe_movers(step.observations, step.masks)
        has_drills = settings.clock_drills and drills.has_clock(batch.game)
        if has_drills:
            drilled = drills.show_short_clocks(batch, step.observations, settings.clock_drills, random)
        scores = self.ask_actor(step)
        if (
            self.shaping and scores.is_exact is not None
        ):  # learnt values lack the potential, so these must too
            games, actions = np.nonzero(scores.is_exact)
            scores.values[games, actions] -= self._potentials(step)[games]
        sample_from_policy(scores, step, random)
        if has_critic(self.network):
            inputs = (step.observations, self.columns.read(step)["states"], step.seats)
            step.action_values[:] = step.state_values[:] = self.actor.critic_values(*inputs, valued_seats)
        if has_drills:
            stalled = drills.which_stall(batch, drilled, step.actions[:, 0])
            step.returns[stalled] = settings.stalling_reward * seat_shares(valued_seats)

    def returns(self, rollout: Rollout) -> np.ndarray:
        """Return the λ-returns. A potential added to every value acts as its changes added to the rewards."""
        potentials = self._potentials(rollout) if self.shaping else 0
        shaped = rollout._replace(
            action_values=rollout.action_values + potentials, state_values=rollout.state_values + potentials
        )
        return lambda_returns(shaped, self.settings.discount, self.settings.gae_lambda) - potentials

    def _potentials(self, transitions: Rollout) -> np.ndarray:
        potentials, is_used = np.zeros_like(transitions.returns), transitions.seats != NO_SEAT
        movers = self.shaping * self.batch.potential(transitions.observations[is_used])
        potentials[is_used] = np.outer(movers, seat_shares(potentials.shape[-1]))
        return potentials

    def learn(self, transitions: Rollout, progress: float, random: np.random.Generator) -> Metrics:
        settings, self.progress = self.settings, progress
        advantages = transitions.returns[:, 0] - transitions.state_values[:, 0]  # the mover's; NaN if pending
        advantages = (advantages - np.nanmean(advantages)) / (np.nanstd(advantages) + 1e-4)
        # Nothing played under a symmetry, so the old policy there is the network before this update.
        old_policy = copy_of(self.policy).requires_grad_(False) if self.symmetries else None

        logged: dict[str, list[torch.Tensor]] = {}
        log_ratios = []
        for rows, widths in self._epochs(transitions, random):
            taken = transitions.take(rows)
            if old_policy is not None:
                taken = self._under_a_symmetry(taken, old_policy, random)
            terms, minibatch = self.synchronised(
                functools.partial(self._evaluate, taken, advantages[rows], widths)
            )

            self.optimiser.zero_grad()
            functools.reduce(torch.add, terms.values()).backward()
            norm = clip_gradients(self.parameters, settings.max_gradient_norm)
            self.optimiser.step()

            log_ratios.append(minibatch.log_ratios.detach())
            measures = {
                "value_loss": minibatch.value_loss,
                "entropy": minibatch.entropies,
                "gradient_norm": norm,
            }
            for name, value in (measures | terms).items():
                logged.setdefault(name, []).append(value.detach())

        log_ratio = torch.cat(log_ratios)
        metrics = {
            "kl": log_ratio.exp() - 1 - log_ratio,
            "clip_share": (log_ratio.exp() - 1).abs() > settings.clip,
            **{name: torch.hstack(values) for name, values in logged.items()},
        }
        return {"entropy_weight": settings.scheduled("entropy", progress)} | as_numbers(metrics)

    def _epochs(
        self, transitions: Rollout, random: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, list[int] | None]]:
        """Yield the rows of each minibatch of an update, with their widths if they are packed sequences."""
        for _ in range(self.settings.epochs):
            if memory_size(self.network):
                yield from self.until_cancelled(
                    packed_minibatches(self.rollout, self.settings.minibatches, random)
                )
            else:
                yield from ((rows, None) for rows in self.minibatches(transitions, random))

    def _under_a_symmetry(self, taken: Rollout, old_policy: Policy, random: np.random.Generator) -> Rollout:
        taken = taken.transformed(self.symmetries[random.integers(len(self.symmetries))])
        old = Minibatch(old_policy, taken, {}, np.zeros(0, np.float32))
        return taken._replace(log_probabilities=cast(Any, old.log_probabilities))  # left on the device

    def _evaluate(
        self, taken: Rollout, advantages: np.ndarray, widths: list[int] | None
    ) -> tuple[Terms, Minibatch]:
        minibatch = Minibatch(self.policy, taken, self.columns.read(taken), advantages, widths)
        terms = self.loss(minibatch)
        if not isinstance(terms, dict) or not terms:
            raise ValueError(f"loss must return a dict of named terms, not {brief(terms)}")
        for name, term in terms.items():
            if not isinstance(name, str) or not isinstance(term, torch.Tensor) or term.dim():
                raise ValueError(f"the loss's term {brief(name)} must be a scalar tensor, such as a mean")
        return terms, minibatch
