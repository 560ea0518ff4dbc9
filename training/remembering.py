"""An agent that remembers, for Symbolix with secret colours: python training/remembering.py

A colour card is shown once its holder jumps with that colour. Until then, a player that passes up a capture
with a red tile is probably not red. This agent counts such chances in each game, guesses each rival's colour
from them, and lets `tactician` play as if the guess were true.
"""

from collections import defaultdict

import numpy as np

import ludix
from ludix_core import Game
from ludix_core.history import History
from symbolix_env.geometry import NEIGHBOURS
from symbolix_env.tiles import COLOURS, SCIENTIFIX

_TRIES = 16  # draws of the hidden parts, among which the likeliest is kept
_BEHIND = np.where(NEIGHBOURS >= 0, NEIGHBOURS[NEIGHBOURS, np.arange(6)], -1)


def colours_that_can_jump(seen: dict[str, np.ndarray]) -> np.ndarray:
    """Tell for each colour whether its holder could jump, from the parts of an observation."""
    is_empty = np.append(seen["empty"], 0) > 0  # the added cell stands for all off the board
    is_prey = np.append(1 - seen["empty"] - seen["tile_kinds"][SCIENTIFIX], 0) > 0
    can_jump = (is_prey[NEIGHBOURS] & is_empty[_BEHIND]).any(axis=1)
    if seen["selected"].any():  # only the tile just revealed may be used
        can_jump &= seen["selected"] > 0
    return seen["tile_colours"][:, can_jump].sum(axis=1) > 0


class Notes:
    """What one seat has noted in one game."""

    def __init__(self, game: Game) -> None:
        self.layout, self.moves_read = game.layout, 0
        self.passed_up = np.zeros((game.players, len(COLOURS)), np.int64)

    def read(self, history: History) -> None:
        """Take in the moves since last time. Starting from none, it catches up with a whole game."""
        for index in range(self.moves_read, len(history)):
            move, before = history[index], self.layout.split(history.observations[index])
            self.passed_up[move.seat] += colours_that_can_jump(before)
            if move.notation.startswith("colours"):
                self.passed_up[:] = 0  # two cards have changed hands
        self.moves_read = len(history)

    def doubt(self, colours: list[str]) -> int:
        """Count the captures that the seats passed up, if these were their `colours`."""
        return sum(int(self.passed_up[seat, COLOURS.index(colour)]) for seat, colour in enumerate(colours))


class Detective(ludix.Agent):
    """It keeps notes for each game and seat, since it may fill several seats of one game."""

    def __init__(self, name: str, game: Game) -> None:
        super().__init__(name, game)
        self.notes: dict[int, dict[int, Notes]] = defaultdict(lambda: defaultdict(lambda: Notes(game)))
        self.tactician = ludix.load_agent("tactician", game)

    def choose(self, turns: ludix.Turns) -> np.ndarray:
        actions = np.zeros(len(turns), np.int64)
        for row, (game, seat) in enumerate(zip(turns.games.tolist(), turns.seats.tolist(), strict=True)):
            notes = self.notes[game][seat]
            notes.read(turns.history(row))
            actions[row] = self._action(turns.imagined_states[row : row + 1], notes)
        return actions

    def _action(self, state: np.ndarray, notes: Notes) -> int:
        # Its chance comes from the number of moves, so the same game always gets the same actions.
        guesses = ludix.Turns(self.game, state.repeat(_TRIES), np.random.default_rng(notes.moves_read))
        doubts = [notes.doubt(self.game.position(guess)["colours"]) for guess in guesses.imagined_states]
        return int(self.tactician.choose(guesses)[np.argmin(doubts)])

    def games_ended(self, games: np.ndarray, rewards: np.ndarray) -> None:
        for game in games.tolist():
            self.notes.pop(game, None)


if __name__ == "__main__":
    print(ludix.evaluate("symbolix", Detective, "tactician", games=400, secret_colours=True, progress=True))
