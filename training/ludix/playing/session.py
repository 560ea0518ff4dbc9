"""A person's games against agents, with no notion of a screen."""

import copy
import dataclasses
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ludix.agents import load_agent
from ludix_core import Game, GameEnv, Record
from ludix_core.checks import whole_number
from ludix_core.files import PathLike, require_file_name, user_path
from ludix_core.game import Position


class Played(NamedTuple):
    """One move in a session's log."""

    seat: int
    move: str
    view: Position  # the person's, after the move


class Session:
    """A person's games against one opponent. Between calls, the person is to act or the game is over."""

    def __init__(
        self,
        game: Game,
        opponent: Any,
        seat: int = 0,
        seed: int | None = None,
        temperature: float = 0.0,
        position: Position | None = None,
        path: PathLike | None = None,
        inputs: Iterable[PathLike] = (),
    ) -> None:
        self.game, self.seat, self.path = game, whole_number("seat", seat, 0, game.players - 1), path
        self.opponent = load_agent(opponent, game, temperature=temperature, seed=seed)
        self._inputs = (*inputs, *self.opponent.files)  # which saving must not replace
        if path is not None:
            require_file_name(path, "the game", self._inputs)
        self.env = GameEnv(game, view=self.seat)
        self.new_game(seed, position)

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return any(self.env.terminations.values())

    @property
    def can_undo(self) -> bool:
        """Whether the person has an action to take back."""
        return bool(self._earlier)

    def name_of(self, seat: int) -> str:
        """Return who sits in `seat`."""
        return "you" if seat == self.seat else self.opponent.name

    def new_game(self, seed: int | None = None, position: Position | None = None) -> list[Played]:
        """Deal, or start from `position`, and return the moves made before the person's first turn."""
        self.env.reset(seed, {"position": position})
        self.log: list[Played] = []
        self._earlier: list[tuple[GameEnv, int]] = []
        self._let_opponents_play()
        return list(self.log)

    def play(self, move: str) -> list[Played]:
        """Play the person's `move`, and return it with the replies."""
        action, already = self.env.parse_move(move), len(self.log)
        self._earlier.append((copy.copy(self.env), already))
        try:
            self._step(action)
            self._let_opponents_play()
        except BaseException:  # an agent failed or was interrupted: the person must still be to act
            self.undo()
            raise
        return self.log[already:]

    def undo(self) -> None:
        """Take back the person's last action, and the replies."""
        if not self._earlier:
            raise ValueError("there is nothing to undo")
        self.env.close()  # which tells an opponent that remembers
        self.env, length = self._earlier.pop()
        del self.log[length:]

    def record(self) -> Record:
        """Return the record of the game so far, with the players' names."""
        return dataclasses.replace(
            self.env.record(), names=tuple(map(self.name_of, range(self.game.players)))
        )

    def save(self, path: PathLike | None = None) -> Path:
        """Save the game at `path`, at the session's own path, or else in a new file in this folder."""
        free = (Path(f"{self.game.name}-game-{number}.jsonl") for number in itertools.count(1))
        path = user_path(path or self.path or next(name for name in free if not name.exists()))
        require_file_name(path, "the game", self._inputs)
        self.record().save(path)
        return path

    def _let_opponents_play(self) -> None:
        while not self.is_over and self.env.agent_selection != self.env.possible_agents[self.seat]:
            self._step(self.opponent.act(self.env))

    def _step(self, action: int) -> None:
        state = self.env.snapshot()[0]
        self.env.step(action)
        self.log.append(Played(int(state["to_move"]), self.game.notation(state, action), self.env.view()))
