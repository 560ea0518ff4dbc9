"""λ-returns, by one recursion for PPO and TD."""

import numpy as np

from ludix.learners.rollout import Rollout
from ludix_core.compiling import compiled


def lambda_returns(rollout: Rollout, discount: float, lam: float) -> np.ndarray:
    """Return the return G of each transition and seat valued, [T, N, S], or NaN where it is pending.

        G = R                                       if the game ends before the seat is valued again
        G = R + discount * (V' + lam * (G' - Q'))   otherwise

    A prime marks the next transition that values the seat, and R is the sum of the seat's rewards until then.
    If that transition is pending, G' - Q' counts as 0.

    Where a network values only positions, Q' = V', and G - V is the advantage of GAE. Where it values
    actions, Q' - V' is a control variate: it takes the luck of exploration out of G. V is then the policy's
    mean Q for PPO, and the best action's Q for TD.

    A return that `rollout` holds already, as a clock drill gives it, stays.
    """
    returns = rollout.returns.copy()
    transitions = (rollout.seats, rollout.action_values, rollout.state_values, rollout.rewards, rollout.ended)
    _sweep_backward(*transitions, float(discount), float(lam), returns, np.empty(rollout.rewards.shape[2]))
    return returns


@compiled
def _sweep_backward(
    movers: np.ndarray,
    action_values: np.ndarray,
    state_values: np.ndarray,
    rewards: np.ndarray,
    ended: np.ndarray,
    discount: float,
    lam: float,
    returns: np.ndarray,
    targets: np.ndarray,
) -> None:
    """`targets` holds, for each seat, the return of the last transition so far that values it."""
    times, games, players = rewards.shape
    for game in range(games):
        targets[:] = np.nan
        for time in range(times - 1, -1, -1):
            for seat in range(players):
                targets[seat] = rewards[time, game, seat] + (0.0 if ended[time, game] else targets[seat])
            if movers[time, game] < 0:  # an empty slot
                continue
            for column in range(returns.shape[2]):
                at, seat = (time, game, column), (movers[time, game] + column) % players
                if np.isnan(returns[at]):
                    returns[at] = targets[seat]
                error = 0.0 if np.isnan(returns[at]) else returns[at] - action_values[at]
                targets[seat] = discount * (state_values[at] + lam * error)
