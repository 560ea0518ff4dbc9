"""What PPO's loss is computed from.

Shapes are written with B transitions, A actions, and S seats valued: the mover alone, or every seat in turn
order from the mover.
"""

import functools

import numpy as np
import torch

from ludix.learners.rollout import Rollout
from ludix.networks.modules import input_form, to_device
from ludix.networks.outputs import call_critic, has_critic, policy_and_value
from ludix.networks.policy import Policy


class Minibatch:
    """Some transitions, and what the network now makes of them, as tensors on the network's device.

    Attributes:
        advantages: The mover's advantages, normalised over the rollout, of shape (B,).
        returns: The targets of the values, of shape (B, S).
        columns: The rollout's extra columns by name, each of shape (B, ...).
        old_log_probabilities: log π of the action taken, under the policy that played, of shape (B,).
        log_probabilities: The same under the network now, with gradients.
        log_ratios: The difference of those two, whose exponential is PPO's ratio.
        entropies: The entropy of each policy, with gradients, of shape (B,).
        values: V, or Q of the action taken, with gradients, of shape (B, S).
        outputs: The network's extra outputs by name, with gradients.
    """

    def __init__(
        self,
        policy: Policy,
        transitions: Rollout,
        columns: dict[str, np.ndarray],
        advantages: np.ndarray,
        widths: list[int] | None = None,
    ) -> None:
        self._policy, self._transitions, self._columns = policy, transitions, columns
        arrays = (transitions.observations, transitions.masks, transitions.actions)
        logits, taken, self.values, self.outputs = policy(*arrays, columns.get("memory"), widths)
        self._device = device = logits.device
        self._listed_log_policy, self.entropies = log_policy_and_entropy(logits, transitions)
        self.log_probabilities = self._listed_log_policy.gather(1, taken)[:, 0]
        self.old_log_probabilities = to_device(transitions.log_probabilities, device)
        self.log_ratios = self.log_probabilities - self.old_log_probabilities
        self.advantages = to_device(advantages, device)
        self.returns = to_device(transitions.returns, device)
        self.columns = {name: to_device(column, device) for name, column in columns.items()}

    @functools.cached_property
    def observations(self) -> torch.Tensor:
        """The movers' flat observations, in the network's precision."""
        return to_device(self._transitions.observations.copy(), *input_form(self._policy.network))

    @property
    def masks(self) -> torch.Tensor:
        """The boolean action masks, of shape (B, A)."""
        return to_device(self._transitions.masks != 0, self._device)

    @property
    def actions(self) -> torch.Tensor:
        """The actions taken, of shape (B,)."""
        return to_device(self._transitions.actions[:, 0], self._device)

    @property
    def seats(self) -> torch.Tensor:
        """The movers' seats, of shape (B,)."""
        return to_device(self._transitions.seats, self._device)

    @functools.cached_property
    def log_policy(self) -> torch.Tensor:
        """The log-probability of every action, with gradients, of shape (B, A).

        An illegal action's is very low, but finite. A network with `score_actions` runs again for this.
        """
        policy, transitions = self._policy, self._transitions
        if not policy.scores_listed_actions:
            return self._listed_log_policy
        observations, masks = transitions.observations, transitions.masks
        log_policy, _ = policy_and_value(policy.network, observations, masks, policy.players)
        return log_policy

    @functools.cached_property
    def value_loss(self) -> torch.Tensor:
        """The mean squared error of the values, plus that of any critic's. It is not weighted."""
        transitions, network = self._transitions, self._policy.network
        errors = self.values - self.returns
        if transitions.is_exact.any():  # the rules gave those values, so they are not learnt
            errors = errors * to_device(~transitions.is_exact[:, None], self._device)
        if not has_critic(network):
            return errors.square().mean()
        inputs = (transitions.observations, self._columns["states"], transitions.seats)
        critics_errors = call_critic(network, *inputs, self.returns.shape[1]) - self.returns
        return errors.square().mean() + critics_errors.square().mean()


def log_policy_and_entropy(logits: torch.Tensor, transitions: Rollout) -> tuple[torch.Tensor, torch.Tensor]:
    """Return log π for each of `logits`, and the entropies [B].

    With sampled actions, each stands for w times its own probability. Otherwise every w is 1.

        log π(a) = logit(a) - log Σ w(b) exp(logit(b))
        entropy  = -Σ w(b) π(b) log π(b)
    """
    if transitions.actions.shape[1] > 1:
        weighted = logits + to_device(transitions.log_weights, logits.device)
        log_policy = logits - weighted.logsumexp(1, keepdim=True)
    else:
        weighted, log_policy = logits, logits.log_softmax(1)
    # `softmax`, since `exp` is slow on the huge negative numbers of illegal actions.
    return log_policy, -(weighted.softmax(1) * log_policy).sum(1)
