"""Reading a file of records. Each game is checked by replaying it."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ludix_core.checks import brief, for_each_seat, keyed, whole_number
from ludix_core.files import PathLike, parse_json, read_lines
from ludix_core.game import Game
from ludix_core.records.record import FORMAT, LONGEST_LINE, MOST_BYTES, VERSION, Record
from ludix_core.state import NOBODY, restore_result, result_of

GameLookup = Callable[[Any], type[Game]]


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
