"""`review`: how a game's value rose and fell, and how much of that was play and how much luck."""

from typing import Any

import numpy as np

from ludix.importing import NetworkLike
from ludix.replays import as_record
from ludix.reviewing.judges import Judge, judge_for
from ludix.reviewing.results import Review, ReviewedMove
from ludix_core import Game, Record
from ludix_core.files import PathLike
from ludix_core.game import Viewer
from ludix_core.history import observe
from ludix_core.search.simulation import NO_ACTION
from ludix_core.state import reward

__all__ = ["Review", "ReviewedMove", "review"]

MOST_MOVES = 5000
_WORLDS = 64  # in which a move is tried, to tell whether chance has a part in it


def review(
    record: Record | PathLike,
    agent: Any = None,
    *,
    view: Viewer = "all",
    seed: int | None = 0,
    network: NetworkLike | None = None,
) -> Review:
    """Judge each move of a game from what its mover knew: its value, the best move, its loss and its luck.

    Args:
        record: The game, or a file that holds it alone.
        agent: Who judges: "perfect" for the solver, or any agent with a network, which is given the budget
            of `master` unless it searches already. The default is the solver if there is one, else "master".
        view: A seat's number, "public" or "all". What rests on secrets beyond that view is left out.
        seed: The seed of the search's RNG. With None it is a fresh one.
        network: For an agent that is a checkpoint of a network of your own, as `load_agent` takes it.
    """
    record = as_record(record)
    if len(record.moves) > MOST_MOVES:
        raise ValueError(f"the game has {len(record.moves):,} moves, and a review takes {MOST_MOVES:,}")
    game, view = record.game, record.game.checked_viewer(view)
    judge, states = judge_for(game, agent, seed, network), np.concatenate(list(record.states()))
    states = states.astype(game.rules.STATE)
    outlooks = _Outlooks(judge, states)
    values = np.full((len(states), game.players), np.nan)
    shown = [
        (step, seat)
        for step, state in enumerate(states)
        for seat in ([view] if isinstance(view, int) else range(game.players))
        if state["over"] or game.is_privy(state, view, seat)
    ]
    for (step, seat), value in zip(shown, outlooks.of(shown), strict=True):
        values[step, seat] = value
    return Review(record, judge.name, view, _judge_moves(record, states, view, judge, outlooks), values)


class _Outlooks:
    """What seats expect at the steps of one game, each worked out once."""

    def __init__(self, judge: Judge, states: np.ndarray) -> None:
        self.judge, self.states = judge, states
        self._known: dict[tuple[int, int], float] = {}
        if states["over"][-1]:
            self._known = {
                (len(states) - 1, seat): reward(states[-1], seat) for seat in range(judge.game.players)
            }

    def of(self, moments: list[tuple[int, int]]) -> list[float]:
        """Return the expected reward at each of `moments`: a step and a seat."""
        asked = [(step, 0 if self._is_mirrored(step) else seat) for step, seat in moments]
        if new := sorted(set(asked) - set(self._known)):
            steps, seats = np.array(new).T
            found = self.judge.expect(self.states[steps], seats, np.full(len(new), NO_ACTION))
            self._known.update(zip(new, found.tolist(), strict=True))
        return [
            self._known[each] * (1 if each == moment else -1)
            for each, moment in zip(asked, moments, strict=True)
        ]

    def _is_mirrored(self, step: int) -> bool:
        """Two seats that know the same expect the opposite."""
        game = self.judge.game
        return game.players == 2 and all(game.is_privy(self.states[step], "public", seat) for seat in (0, 1))


def _judge_moves(
    record: Record, states: np.ndarray, view: Viewer, judge: Judge, outlooks: _Outlooks
) -> list[ReviewedMove]:
    game = record.game
    steps = [step for step, (seat, _) in enumerate(record.moves) if game.is_privy(states[step], view, seat)]
    if not steps:
        return []
    before = states[steps]
    seats = before["to_move"].astype(np.int64)
    played = np.array(record.actions)[steps]
    best, played_values = judge.best_actions(before), judge.expect(before, seats, played)
    best_values, differs = played_values.copy(), best != played
    best_values[differs] = judge.expect(before[differs], seats[differs], best[differs])
    is_as_good = best_values <= played_values + 1e-9
    best[is_as_good], best_values[is_as_good] = played[is_as_good], played_values[is_as_good]

    luck = np.zeros(len(steps))
    rows = [row for row, step in enumerate(steps) if _is_gamble(game, before[row : row + 1], played[row])]
    seen = [row for row in rows if game.is_privy(states[steps[row] + 1], view, seats[row])]
    luck[rows] = np.nan
    luck[seen] = outlooks.of([(steps[row] + 1, int(seats[row])) for row in seen]) - played_values[seen]
    return [
        ReviewedMove(
            step + 1,
            *record.moves[step],
            value=float(played_values[row]),
            best=game.notation(states[step], int(best[row])),
            best_value=float(best_values[row]),
            loss=float(best_values[row] - played_values[row]),
            luck=float(luck[row]),
        )
        for row, step in enumerate(steps)
    ]


def _is_gamble(game: Game, states: np.ndarray, action: int) -> bool:
    """Tell whether what the mover sees after `action` depends on what it could not know before."""
    worlds = states.repeat(_WORLDS)
    seats = worlds["to_move"].astype(np.int64)
    game.loops.resample(worlds, seats, np.arange(_WORLDS, dtype=np.uint64))
    for row in range(_WORLDS):
        game.loops.try_action(worlds[row : row + 1], int(action))
    seen = observe(game, worlds, seats)[0]
    return bool((seen != seen[0]).any())
