"""The transitions between two updates, and the loop that collects them.

Seats act several times in a row, and a game's end must reach those who lost it too. So a transition has its
return only once a later one values its seat, or the game ends. Until then it is pending, and it is carried
into the next rollout.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch
from ludix_core.layout import Symmetry

NO_SEAT = -1  # in `Rollout.seats`, a slot that holds no transition


class Rollout(NamedTuple):
    """Transitions, in arrays that start with [T, N]: time steps, and games.

    The first P time steps, one for each player, hold the transitions that were pending. A network values S
    seats: the mover alone, or all P in turn order from the mover.
    """

    observations: np.ndarray  # or what `Policy.encode` makes of them
    masks: np.ndarray
    seats: np.ndarray  # the movers
    actions: np.ndarray  # [K]: the action taken, then any others that were sampled, padded with -1
    log_weights: np.ndarray  # [K]: the importance weight of each of those
    log_probabilities: np.ndarray  # of the action taken
    action_values: np.ndarray  # [S]: Q of the action taken
    state_values: np.ndarray  # [S]: V, which earlier transitions bootstrap from
    is_exact: np.ndarray  # whether the rules gave that Q, so that it is not learnt
    rewards: np.ndarray  # [P], by seat number
    ended: np.ndarray
    returns: np.ndarray  # [S]: the target of Q, or NaN while it is pending
    extras: np.ndarray  # the bytes of any `Columns`

    @classmethod
    def empty(
        cls,
        game: Game,
        games: int,
        horizon: int,
        input_size: int,
        listed_actions: int,
        valued_seats: int,
        extra_bytes: int = 0,
    ) -> Self:
        """Allocate a rollout of `horizon` steps in so many `games`."""

        def zeros(dtype: Any, *shape: int) -> np.ndarray:
            return np.zeros((game.players + horizon, games, *shape), dtype)

        return cls(
            observations=zeros(game.layout.dtype, input_size),
            masks=zeros(np.int8, game.action_count),
            seats=zeros(np.int64) + NO_SEAT,
            actions=zeros(np.int64, listed_actions),
            log_weights=zeros(np.float32, listed_actions),
            log_probabilities=zeros(np.float32),
            action_values=zeros(np.float32, valued_seats),
            state_values=zeros(np.float32, valued_seats),
            is_exact=zeros(bool),
            rewards=zeros(np.float32, game.players),
            ended=zeros(bool),
            returns=zeros(np.float32, valued_seats) + np.nan,
            extras=zeros(np.uint8, extra_bytes),
        )

    @property
    def has_return(self) -> np.ndarray:
        """Whether each slot holds a transition that can be learnt from."""
        return ~np.isnan(self.returns[..., 0])

    def at(self, time: int) -> Self:
        """Return a view of one time step, whose arrays start with [N]."""
        return type(self)(*(column[time] for column in self))

    def flattened(self) -> Self:
        """Return a view whose arrays start with [T * N]."""
        return type(self)(*(column.reshape(self.seats.size, *column.shape[2:]) for column in self))

    def take(self, rows: np.ndarray) -> Self:
        """Copy some `rows` of a flat rollout."""
        return type(self)(*(column.take(rows, 0) for column in self))

    def transformed(self, symmetry: Symmetry) -> Self:
        """Return flat transitions as they look under `symmetry`."""
        new_numbers = np.append(symmetry.action.argsort(), -1)  # the padding stays -1
        return self._replace(
            observations=self.observations.take(symmetry.observation, 1),
            masks=self.masks.take(symmetry.action, 1),
            actions=new_numbers[self.actions],
        )


class Columns:
    """Named arrays that a learner keeps in a rollout's `extras`, typed and shaped as in `example`."""

    def __init__(self, example: Mapping[str, Any], games: int) -> None:
        for name, column in example.items():
            if (
                not isinstance(column, np.ndarray)
                or column.dtype.kind not in "biuf"
                or column.shape[:1] != (games,)
            ):
                raise ValueError(f"the column {name!r} must be a NumPy array with a row for each game")
        self.names = list(example)
        self.record = np.dtype(
            [(name, each.dtype, each.shape[1:]) for name, each in example.items()], align=True
        )

    def read(self, rollout: Rollout) -> dict[str, np.ndarray]:
        """Return a view of each column of `rollout`."""
        return {name: rollout.extras.view(self.record)[..., 0][name] for name in self.names}

    def write(self, step: Rollout, columns: Mapping[str, np.ndarray]) -> None:
        """Put `columns` into one time `step`."""
        if list(columns) != self.names:
            raise ValueError(f"the extra columns must always be {self.names}, not {list(columns)}")
        for name, kept in self.read(step).items():
            np.copyto(kept, columns[name])


def collect(
    batch: SeatedBatch,
    act: Callable[[Rollout], None],
    previous: Rollout,
    rollout: Rollout,
    memories: np.ndarray,
) -> None:
    """Fill `rollout` with the transitions that are pending in `previous`, and then with new ones.

    `act` gets one time step with its seats, and writes what they saw, their actions and the values.
    The `memories` [N, P, ...] of a game's seats are cleared when it ends.
    """
    players = batch.game.players
    for column in rollout:
        column[:players] = 0
    rollout.seats[:players] = NO_SEAT
    rollout.returns[:] = np.nan

    times, games = np.nonzero((previous.seats != NO_SEAT) & ~previous.has_return)
    seats = previous.seats[times, games]
    for column, earlier in zip(rollout, previous, strict=True):
        column[seats, games] = earlier[times, games]
    if batch.own_reward and rollout.returns.shape[2] == 1:
        # A user's reward can come at any step, so a carried transition takes all that its seat got since.
        since = previous.rewards[::-1].cumsum(0)[::-1]
        rollout.rewards[seats, games] = since[times, games] * np.eye(players)[seats]

    for time in range(players, len(rollout.seats)):
        step = rollout.at(time)
        step.seats[:] = batch.seats
        act(step)
        step.rewards[:], step.ended[:] = batch.advance(step.actions[:, 0])
        memories[step.ended] = 0
