"""A person's games against agents, with no notion of a screen."""

import contextlib
import copy
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ludix.agents import load_agent
from ludix.agents.pretrained import default_agent
from ludix.playing.resuming import THEN, Unfinished, reminder
from ludix.playing.saving import SavedGame
from ludix.playing.story import Told
from ludix.replays import PERSON
from ludix_core import Game, GameEnv, Record
from ludix_core.checks import whole_number
from ludix_core.files import AnchoredPath, PathLike, is_stream, require_file_name, user_path
from ludix_core.records.updating import game_texts
from ludix_core.state import Position


class _Moment(NamedTuple):
    """What undoing goes back to."""

    env: GameEnv
    seat: int
    story: list[Told]
    saves: dict[Path, SavedGame]
    scene: int


class Session:
    """A person's games against one opponent. Between calls, the person is to act or the game is over.

    Given a `path`, it keeps each game in that file as it is played, from the person's first move on.

    Attributes:
        scene: A number for the present game, which changes whenever another takes its place.
        reminder: Until the first change, words on the unfinished game that the file held at the start.
        unsaved: Why the file lacks the present game, or an empty string.
    """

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
        start: tuple[Record, int] | None = None,  # a record and a step of it, instead of a deal
        resumed: Unfinished | None = None,  # or a game of the file
    ) -> None:
        self.game, self.seat = game, whole_number("seat", seat, 0, game.players - 1)
        self.path = None if path is None else AnchoredPath(path)
        self._temperature, self._seed, self._inputs = temperature, seed, tuple(inputs)
        self._seat_opponent(opponent, game)
        if path is not None:
            require_file_name(path, "the game", self._inputs)
            sum(1 for _ in game_texts(path))  # refuses now a file that a game cannot be added to
        self.story: list[Told] = []
        self._earlier: list[_Moment] = []
        self._saves: dict[Path, SavedGame] = {}  # of the present deal, by file
        self._scenes, self.unsaved = itertools.count(), ""
        self.reminder = "" if path is None else reminder(path, game, resumed)
        self._first_position = resumed.record.start if resumed else position
        self._first_table, self.env = (game, self.seat), GameEnv(game, view=self.seat)
        if resumed and self.path:
            self._saves[user_path(self.path).resolve()] = SavedGame(self.path, resumed)
            self._take_over(resumed.record, len(resumed.record.moves), can_undo=True)
        elif start:
            self._take_over(*start)
        else:
            self._deal(seed, position)
        self._update_file()

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return any(self.env.terminations.values())

    @property
    def can_undo(self) -> bool:
        """Whether the person has an action, or a new game, to take back."""
        return bool(self._earlier)

    @property
    def can_start_again(self) -> bool:
        """Whether the first game began from a position, or was resumed, and so has a start to go back to."""
        return self._first_position is not None

    def name_of(self, seat: int) -> str:
        """Return who sits in `seat`."""
        if seat == self.seat:
            return PERSON
        name, temperature = self.opponent.name, self.opponent.temperature
        return f"{name} at temperature {temperature:g}" if temperature else name

    def choose_opponent(self, source: Any) -> None:
        """Seat another opponent from the next move on: any `source` that `load_agent` takes."""
        self._seat_opponent(source, self.game)
        self._update_file()

    def new_game(
        self,
        seed: int | None = None,
        position: Position | None = None,
        game: Game | None = None,
        seat: int | None = None,
    ) -> list[Told]:
        """Deal, or start from `position`, and return the moves made before the person's first turn.

        A `game` with other options, or another `seat`, holds from then on.
        """
        with self._undoably():
            self._sit_at(game or self.game, self.seat if seat is None else seat)
            self._deal(seed, position)
        return list(self.story)

    def start_again(self) -> list[Told]:
        """Begin a new game where the first began, and return the moves made before the person's turn."""
        if not self.can_start_again:
            raise ValueError("only a game that began from a position, or was resumed, can be started again")
        return self.new_game(None, self._first_position, *self._first_table)

    def play_on(self, record: Record, step: int, seat: int) -> list[Told]:
        """Take `seat` in `record` after `step` of its moves, and return the moves that others add."""
        with self._undoably():
            if _deal_of(record) == _deal_of(left := self.record()):
                for save in self._saves.values():
                    save.keep(left)
            else:
                self._saves = {}
            self._sit_at(record.game, seat)
            self._take_over(record, step)
        return self.story[step:]

    def play(self, move: str) -> list[Told]:
        """Play the person's `move`, and return it with the replies."""
        action, already = self.env.parse_move(move), len(self.story)
        with self._undoably():
            self._step(action, self.name_of(self.seat))
            self._let_opponents_play()
        return self.story[already:]

    def undo(self) -> None:
        """Take back the person's last action and the replies, or else bring back the game before this one."""
        if not self._earlier:
            raise ValueError("there is nothing to undo")
        if self._earlier[-1].saves is not self._saves and (cancelled := self._own_save()):
            with contextlib.suppress(OSError, ValueError):  # the update below reports the file's trouble
                cancelled.cancel()
        self._go_back()
        self.reminder = ""
        self._update_file()

    def _go_back(self) -> None:
        moment = self._earlier[-1]
        self._sit_at(moment.env.game, moment.seat)
        self.env.close()  # which tells an opponent that remembers
        self.env, self.seat, self.story, self._saves, self.scene = self._earlier.pop()

    def record(self) -> Record:
        """Return the record of the game so far, with the names of all who sat in each seat."""
        return dataclasses.replace(
            self.env.record(), names=tuple(map(self._names_in, range(self.game.players)))
        )

    def _names_in(self, seat: int) -> str:
        """Name each who played in `seat` once, and last the one that is to go on there."""
        names = [name for told in self.story if told.seat == seat for name in told.name.split(THEN)]
        if not (names and self.is_over):
            names.append(self.name_of(seat))
        return THEN.join(reversed(dict.fromkeys(reversed(names))))

    def save(self, path: PathLike | None = None) -> str:
        """Add the game to a file, and return the words that say where.

        The file is `path`, the session's own, the one that has this deal already, or else a new one in this
        folder. The game stays there even if its moves are taken back, until it goes on from there.
        """
        free = (Path(f"{self.game.name}-game-{number}.jsonl") for number in itertools.count(1))
        used = [save.path for save in self._saves.values()]
        path = path or self.path or (used[-1] if used else next(name for name in free if not name.exists()))
        require_file_name(path, "the game", self._inputs)
        record, save = self.record(), self._save_in(path)
        save.keep(record)
        number = save.write(record)
        if save is self._own_save():
            self.unsaved = ""
        return f"Saved as game {number:,} of {save.path}" if number > 1 else f"Saved as {save.path}"

    def _save_in(self, path: PathLike) -> SavedGame:
        return self._saves.setdefault(user_path(path).resolve(), SavedGame(path))

    def _own_save(self) -> SavedGame | None:
        """Return the present deal as the session's file holds it, or None if it was never written there."""
        return self._saves.get(user_path(self.path).resolve()) if self.path else None

    def _is_worth_saving(self) -> bool:
        """A deal that the person has only looked at would hide their real game from `resume`."""
        return bool(self._own_save()) or self.is_over or any(told.seat == self.seat for told in self.story)

    def _update_file(self) -> None:
        if self.path is None or not self._is_worth_saving():
            return
        if is_stream(user_path(self.path)) and not self.is_over:
            return  # what has gone down a pipe cannot be replaced
        try:
            self._save_in(self.path).write(self.record())
            self.unsaved = ""
        except (OSError, ValueError) as error:
            self.unsaved = f"The game is not saved: {error}. Each move tries again."

    def leave(self) -> str:
        """Save the game if the session has a file of its own, and return any words that say where."""
        has_news = self.path is not None and (self._is_worth_saving() or not any(game_texts(self.path)))
        return self.save() if has_news else ""

    @contextlib.contextmanager
    def _undoably(self) -> Iterator[None]:
        self._note_moment()
        try:
            yield
        except BaseException:  # an agent failed or was interrupted: the person must still be to act
            self._go_back()
            raise
        self.reminder = ""
        self._update_file()

    def _note_moment(self) -> None:
        self._earlier.append(
            _Moment(copy.copy(self.env), self.seat, list(self.story), self._saves, self.scene)
        )

    def _seat_opponent(self, source: Any, game: Game) -> None:
        named = default_agent(game) if source is None else source
        self.opponent = load_agent(named, game, temperature=self._temperature, seed=self._seed)
        self.opponent_source = source
        self._inputs = (*self._inputs, *self.opponent.files)  # which saving must not replace

    def _sit_at(self, game: Game, seat: int) -> None:
        seat = whole_number("seat", seat, 0, game.players - 1)
        if game != self.game:
            self._seat_opponent(self.opponent_source, game)
            self.env.close()
            self.game, self.env = game, GameEnv(game)
        self.seat = self.env.viewer = seat

    def _deal(self, seed: int | None, position: Position | None) -> None:
        self.env.reset(seed, {"position": position})
        self.story, self._saves, self.scene = [], {}, next(self._scenes)
        self._let_opponents_play()

    def _take_over(self, record: Record, step: int, can_undo: bool = False) -> None:
        self.env.start_from(record)
        self.story, self.scene = [], next(self._scenes)
        for (mover, _), action in zip(record.moves[:step], record.actions, strict=False):
            if can_undo and mover == self.seat:
                self._note_moment()
            self._step(action, record.names[mover] if record.names else "unnamed")
        self._let_opponents_play()

    def _let_opponents_play(self) -> None:
        while not self.is_over and self.env.agent_selection != self.env.possible_agents[self.seat]:
            self._step(self.opponent.act(self.env), self.name_of(self.seat - 1))

    def _step(self, action: int, name: str) -> None:
        state, before = self.env.snapshot()[0], self.env.view()
        self.env.step(action)
        seat, move, after = int(state["to_move"]), self.game.notation(state, action), self.env.view()
        self.story.append(Told(seat, name, move, self.game.event(before, move, after), after))


def _deal_of(record: Record) -> tuple[Game, Position, int]:
    return record.game, record.start, record.chance
