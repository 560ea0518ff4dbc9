"""Game records: versioned JSON Lines that replay exactly.

A game is a header line, a line for each move, and a result line. A file may hold many games.
"""

import dataclasses
import functools
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from ludix_core.checks import brief
from ludix_core.files import (
    PathLike,
    write_atomically,
)
from ludix_core.game import Game
from ludix_core.records.transitions import PlayedGame, transitions
from ludix_core.state import NOBODY, Position, restore_result, result_of, reward

FORMAT, VERSION = "ludix-record", 1
MOST_BYTES, LONGEST_LINE, LONGEST_NAME = 256 * 2**20, 2**16, 8192  # the first is for one game


@dataclasses.dataclass(frozen=True)
class Record:
    """One game from its start, which replays exactly.

    Attributes:
        game: The game and its options.
        start: The first position.
        chance: The RNG state at the start.
        moves: The seat and the notation of each action.
        result: The result as a position gives it, or None for a game left unfinished.
        rewards: Each seat's reward.
        names: Who sat in each seat, or None.
    """

    game: Game
    start: Position
    chance: int
    moves: tuple[tuple[int, str], ...]
    result: Any
    rewards: tuple[float, ...]
    names: tuple[str, ...] | None = None

    @classmethod
    def of_actions(
        cls,
        game: Game,
        start: np.ndarray,
        actions: Iterable[int],
        offender: int = NOBODY,
        names: Sequence[str] | None = None,
    ) -> Self:
        """Make the record of playing some actions.

        Args:
            game: The game and its options.
            start: An array of the one state that it starts from.
            actions: The actions, which must be legal.
            offender: The seat that then lost by an illegal action, if any did.
            names: Who sat in each seat.
        """
        states, actions, moves = start.view(game.rules.STATE).copy(), tuple(map(int, actions)), []
        state = states[0]
        for action in actions:
            if state["over"] or not (0 <= action < game.action_count and game.rules.is_legal(state, action)):
                raise ValueError(game.refusal(state, action))
            moves.append((int(state["to_move"]), game.notation(state, action)))
            game.loops.try_action(states, action)
        if offender != NOBODY:
            restore_result(state, {"offender": offender})
        rewards = tuple(reward(state, seat) for seat in range(game.players))
        position, chance = game.position(start[0]), int(start["stream"][0])
        named = tuple(map(str, names or ())) or None
        record = cls(game, position, chance, tuple(moves), result_of(state), rewards, named)
        vars(record)["actions"] = actions
        return record

    @functools.cached_property
    def actions(self) -> tuple[int, ...]:
        """The number of each move."""
        states, actions = self._first_state(), []
        for _, move in self.moves:
            actions.append(self.game.parse_move(states[0], move))
            self.game.loops.try_action(states, actions[-1])
        return tuple(actions)

    def _first_state(self) -> np.ndarray:
        states = self.game.restore(self.start)
        states["stream"] = self.chance
        return states

    def states(self) -> Iterator[np.ndarray]:
        """Yield the first state, then the state after each move, each as an array of one."""
        states = self._first_state()
        for action in self.actions:
            yield states.copy()
            self.game.loops.try_action(states, action)
        restore_result(states[0], self.result)
        yield states

    def views(self, viewer: int | str = "public") -> list[Position]:
        """List every position from the start, as `viewer` sees it: a seat, "public" or "all"."""
        return [self.game.view(states[0], viewer) for states in self.states()]

    def transitions(self) -> dict[str, np.ndarray]:
        """Return the game's transitions as the arrays of `ludix.collect`. If it is unfinished, returns are 0.

        In `agents`, each goes by the first seat that has its name.
        """
        agents = [self.names.index(name) for name in self.names] if self.names else range(self.game.players)
        played = PlayedGame(
            self._first_state(), np.array(self.actions), np.array(self.rewards), np.array(agents)
        )
        return transitions(self.game, [played])

    def dumps(self) -> str:
        """Return the record as JSON Lines, or raise `ValueError` if they could not be read again."""
        require_short_names(self.names or ())
        header = {
            "format": FORMAT,
            "version": VERSION,
            "game": self.game.name,
            "options": self.game.options.as_dict(),
            "names": self.names and list(map(str, self.names)),
            "chance": f"{self.chance:016x}",  # text, since many JSON readers round 64-bit numbers
            "start": self.start,
        }
        moves = [{"seat": seat, "move": move} for seat, move in self.moves]
        ending = {"result": self.result, "rewards": self.rewards}
        lines = [json.dumps(line) + "\n" for line in (header, *moves, ending)]
        if max(map(len, lines)) > LONGEST_LINE or sum(map(len, lines)) > MOST_BYTES:
            raise ValueError(f"a game may take {MOST_BYTES:,} bytes, in lines of up to {LONGEST_LINE:,}")
        return "".join(lines)

    def save(self, path: PathLike) -> None:
        """Write the record to the file at `path`, replacing it."""
        save_records([self], path)


def require_short_names(names: Iterable[str]) -> None:
    """Raise `ValueError` if one of `names` is too long for a record's header."""
    for name in names:
        if len(json.dumps(str(name))) > LONGEST_NAME:
            raise ValueError(f"a name in a record may take {LONGEST_NAME:,} bytes, unlike {brief(name)}")


def save_records(records: Iterable[Record], path: PathLike) -> None:
    """Write `records` to one file at `path`, replacing it."""
    records = iter(records)
    if (first := next(records, None)) is None:
        raise ValueError(f"there are no games to save as {path}")
    write_atomically(path, (record.dumps().encode() for record in itertools.chain([first], records)))
