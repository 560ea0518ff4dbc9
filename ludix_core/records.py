"""Game records: versioned JSON Lines that replay exactly.

A game is a header line, a line for each move, and a result line. A file may hold many games.
"""

import dataclasses
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from ludix_core.checks import brief, for_each_seat, keyed, whole_number
from ludix_core.files import (
    PathLike,
    is_stream,
    parse_json,
    read_lines,
    sole_writer,
    user_path,
    write_atomically,
)
from ludix_core.game import Game, Position
from ludix_core.state import NOBODY, restore_result, result_of, reward
from ludix_core.transitions import Played, transitions

FORMAT, VERSION = "ludix-record", 1
MOST_BYTES, LONGEST_LINE, LONGEST_NAME = 256 * 2**20, 2**16, 8192  # the first is for one game

GameLookup = Callable[[Any], type[Game]]


@dataclasses.dataclass(frozen=True)
class Record:
    """One game from its start, which replays exactly.

    Attributes:
        game: The game and its options.
        start: The first position.
        chance: The state of the random stream at the start.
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
        states, moves = start.view(game.rules.STATE).copy(), []
        state = states[0]
        for action in map(int, actions):
            if state["over"] or not (0 <= action < game.action_count and game.rules.is_legal(state, action)):
                raise ValueError(game.refusal(state, action))
            moves.append((int(state["to_move"]), game.notation(state, action)))
            game.loops.try_action(states, action)
        if offender != NOBODY:
            restore_result(state, {"offender": offender})
        rewards = tuple(reward(state, seat) for seat in range(game.players))
        position, chance = game.position(start[0]), int(start["stream"][0])
        return cls(
            game,
            position,
            chance,
            tuple(moves),
            result_of(state),
            rewards,
            tuple(map(str, names or ())) or None,
        )

    def states(self) -> Iterator[np.ndarray]:
        """Yield the first state, then the state after each move, each as an array of one."""
        states = self.game.restore(self.start)
        states["stream"] = self.chance
        for _, move in self.moves:
            yield states.copy()
            self.game.loops.try_action(states, self.game.parse_move(states[0], move))
        restore_result(states[0], self.result)
        yield states

    def views(self, viewer: int | str = "public") -> list[Position]:
        """List every position from the start, as `viewer` sees it: a seat, "public" or "all"."""
        return [self.game.view(states[0], viewer) for states in self.states()]

    def transitions(self) -> dict[str, np.ndarray]:
        """Return the game's decisions as the arrays of `ludix.collect`. If it is unfinished, returns are 0.

        In `agents`, each goes by the first seat that has its name.
        """
        states = list(self.states())
        actions = [
            self.game.parse_move(at[0], move) for at, (_, move) in zip(states, self.moves, strict=False)
        ]
        agents = [self.names.index(name) for name in self.names] if self.names else range(self.game.players)
        played = Played(states[0], np.array(actions), np.array(self.rewards), np.array(agents))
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


def update_games(path: PathLike, outdated: Collection[str], new: Sequence[str]) -> list[int]:
    """Put `new` games in the file at `path` in place of one copy each of the `outdated`, or else at its end.

    Games are given as their text. It returns the number of each new one in the file.
    """
    if is_stream(user_path(path)):
        write_atomically(path, (text.encode() for text in new if text not in outdated))
        return [1] * len(new)
    with sole_writer(path):
        games = dict(enumerate(game_texts(path)))
        last_copies = {text: index for index, text in games.items() if text in outdated}
        free = [*sorted(last_copies.values()), *range(len(games), len(games) + len(new))]
        for index in free[len(new) :]:
            games.pop(index, None)
        games.update(zip(free, new, strict=False))
        write_atomically(path, (text.encode() for text in games.values()))
    return [index + 1 for index in free[: len(new)]]


def game_texts(path: PathLike) -> Iterator[str]:
    """Yield the lines of each game at `path` without replaying it. A file that is not there has none."""
    lines: list[str] = []
    for number, line in read_lines(path, LONGEST_LINE) if user_path(path).is_file() else ():
        if not lines and FORMAT not in line:
            raise ValueError(f"cannot add a game to {path}: line {number} is not the header of a game record")
        lines.append(line.removesuffix("\n") + "\n")
        if len(lines) > 1 and '"rewards"' in line.lower():
            yield "".join(lines)
            lines = []
    if lines:
        raise ValueError(f"cannot add a game to {path}: its last game stops before its result line")


def read_records(path: PathLike, find_game: GameLookup) -> Iterator[Record]:
    """Yield the games of a file, each checked by replaying it. `find_game` looks a game up by name."""
    return _replay(path, read_lines(path, LONGEST_LINE), find_game)


def read_record(path: PathLike, find_game: GameLookup, number: int) -> Record:
    """Read one game of a file by its `number`, counted from 1. The others are neither parsed nor checked."""
    lines, games = read_lines(path, LONGEST_LINE), 0
    for line in lines:
        if games == 0 or '"format"' in line[1]:  # only a header has that key
            games += 1
            if games == number:
                return next(_replay(path, itertools.chain([line], lines), find_game))
    if not games:
        raise ValueError(f"{path}, line 1: the file is empty")
    raise ValueError(f"{path} holds {games:,} game(s), so it has no game {number:,}")


def _replay(path: PathLike, lines: Iterable[tuple[int, str]], find_game: GameLookup) -> Iterator[Record]:
    reader, number, length = None, 0, 0
    for number, line in lines:
        record, length = None, len(line) + (length if reader else 0)
        try:
            if length > MOST_BYTES:
                raise ValueError(f"the game is larger than the limit of {MOST_BYTES:,} bytes")
            entry = parse_json(line.strip())
            if reader is None:
                reader = _Reader(entry, find_game)
            elif isinstance(entry, dict) and "format" in entry:
                raise ValueError("a new game starts before the result line of the last one")
            elif isinstance(entry, dict) and "result" in entry:
                record, reader = reader.finish(entry), None
            else:
                reader.play(entry)
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
        if record:
            yield record
    if reader:
        raise ValueError(f"{path}, line {number}: the record stops before its result line")
    if not number:
        raise ValueError(f"{path}, line 1: the file is empty")


class _Reader:
    """One game, replayed as its lines arrive."""

    def __init__(self, header: Any, find_game: GameLookup) -> None:
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise ValueError(f'expected the header of a game record, with "format": "{FORMAT}"')
        version = whole_number("the version", header.get("version"), 1)
        if version > VERSION:
            raise ValueError(f"format version {brief(version)} is newer than this Ludix reads ({VERSION})")
        header = keyed(
            "the header", header, ("format", "version", "game", "options", "chance", "start"), ["names"]
        )
        game_type = find_game(header["game"])
        self.game = game_type(**keyed("options", header["options"], (), game_type.options_type.names()))
        if not isinstance(header["chance"], str) or not re.fullmatch("[0-9a-fA-F]{16}", header["chance"]):
            raise ValueError(f"chance must be 16 hexadecimal digits, not {brief(header['chance'])}")
        self.names = header.get("names")
        if self.names is not None and not all(
            isinstance(name, str) for name in for_each_seat("names", self.names, self.game.players)
        ):
            raise ValueError(f"names must be text, not {brief(self.names)}")
        self.start = self.game.restore(header["start"])
        self.start["stream"] = int(header["chance"], 16)
        self.states = self.start.copy()
        self.actions: list[int] = []

    def play(self, entry: Any) -> None:
        entry, state = keyed("a move's line", entry, ("seat", "move")), self.states[0]
        if whole_number("the seat", entry["seat"]) != state["to_move"] and not state["over"]:
            raise ValueError(f"seat {state['to_move']} is to act, not seat {brief(entry['seat'])}")
        self.actions.append(self.game.parse_move(state, entry["move"]))
        self.game.loops.try_action(self.states, self.actions[-1])

    def finish(self, entry: Any) -> Record:
        entry, state = keyed("the result line", entry, ("result", "rewards")), self.states[0]
        claimed = self.states.copy()[0]
        restore_result(claimed, entry["result"])
        forfeited = not state["over"] and claimed["offender"] == state["to_move"]
        offender = int(claimed["offender"]) if forfeited else NOBODY
        record = Record.of_actions(self.game, self.start, self.actions, offender, self.names)
        if result_of(claimed) != record.result:
            raise ValueError(
                f"the result is given as {brief(entry['result'])}, but the moves give {record.result}"
            )
        for given, real in zip(
            for_each_seat("rewards", entry["rewards"], self.game.players), record.rewards, strict=True
        ):
            if not isinstance(given, int | float) or not real - 1e-6 < given < real + 1e-6:
                raise ValueError(
                    f"the rewards are given as {brief(entry['rewards'])}, not {list(record.rewards)}"
                )
        return record
