"""Which decision follows which, and the generalised advantage estimates along those chains.

A decision's successor is the next one in its game that values its seat. That is the same seat's next if the
network values only the mover, and the very next if it values every seat. One with no successor yet waits for
the next rollout. So every decision is trained on once, and the final rewards reach the losers too.
"""

import numpy as np

from ludix_core.compiling import compiled

# In place of a decision's row.
NONE_YET, NO_SUCCESSOR = -1, -2


class Chains:
    """The links among so many `rows` of decisions, each of which values `valued` seats from its mover on.

    Attributes:
        waiting: For each game and seat, the row of its decision that has no successor yet, or NONE_YET.
    """

    def __init__(self, waiting: np.ndarray, rows: int, valued: int) -> None:
        self.waiting, self.valued = waiting, valued
        self.successors, self.seats_apart = np.full(rows, NONE_YET), np.zeros(rows, np.int64)
        self.final_rewards = np.zeros((rows, valued), np.float32)

    def add(self, first_row: int, seats: np.ndarray) -> None:
        """Add a decision of `seats` in each game, in the rows from `first_row` on."""
        games, players = self.waiting.shape
        apart = (np.arange(players) - seats[:, None]) % players
        is_followed = (self.waiting >= 0) & (apart < self.valued)
        self.successors[self.waiting[is_followed]] = first_row + np.nonzero(is_followed)[0]
        self.seats_apart[self.waiting[is_followed]] = apart[is_followed]
        self.waiting[is_followed] = NONE_YET
        self.waiting[np.arange(games), seats] = first_row + np.arange(games)

    def end(self, games: np.ndarray, seats: np.ndarray, rewards: np.ndarray) -> None:
        """End the waiting decisions of these `games` and `seats`, with `rewards` from each mover on."""
        rows = self.waiting[games, seats]
        self.successors[rows], self.final_rewards[rows] = NO_SUCCESSOR, rewards
        self.waiting[games, seats] = NONE_YET

    def end_games(self, done: np.ndarray, rewards: np.ndarray) -> None:
        """End every waiting decision in the games that are `done`, with the seats' `rewards`."""
        games, seats = np.nonzero(done[:, None] & (self.waiting >= 0))
        from_mover = (seats[:, None] + np.arange(self.valued)) % rewards.shape[1]
        self.end(games, seats, rewards[games[:, None], from_mover])

    def advantages(
        self, values: np.ndarray, foreseen: np.ndarray, discount: float, gae_lambda: float
    ) -> np.ndarray:
        """Estimate the advantages, laid out as `values`.

        The part of one that the network had `foreseen` comes of which action was drawn, so it is noise to
        the decisions before, and is not passed back.
        """
        links, found = (self.successors, self.seats_apart, self.final_rewards), np.zeros_like(values)
        _estimate(values, foreseen, *links, discount, gae_lambda, found)
        return found


def for_each_seat(gains: np.ndarray, seats: int) -> np.ndarray:
    """Give the mover's `gains` a column for each of so many `seats`, in which the others share the cost."""
    return gains[:, None] * np.array([1, *[-1 / max(seats - 1, 1)] * (seats - 1)], np.float32)


@compiled
def _estimate(
    values: np.ndarray,
    foreseen: np.ndarray,
    successors: np.ndarray,
    seats_apart: np.ndarray,
    final_rewards: np.ndarray,
    discount: float,
    gae_lambda: float,
    advantages: np.ndarray,
) -> None:
    for decision in range(len(values) - 1, -1, -1):  # a successor always has a later row
        successor = successors[decision]
        for seat in range(values.shape[1]):
            if successor == NO_SUCCESSOR:
                advantages[decision, seat] = final_rewards[decision, seat] - values[decision, seat]
            elif successor != NONE_YET:
                there = (seat + seats_apart[decision]) % values.shape[1]
                surprise = advantages[successor, there] - foreseen[successor, there]
                target = discount * (values[successor, there] + gae_lambda * surprise)
                advantages[decision, seat] = target - values[decision, seat]
