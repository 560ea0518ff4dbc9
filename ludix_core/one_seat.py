"""A batch in which each game waits for one seat, the learner's, and built-in bots reply in compiled code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ludix_core import seat_loops
from ludix_core.batch import Batch, whole_numbers
from ludix_core.game import Game
from ludix_core.move_log import MoveLog
from ludix_core.seat_loops import LEARNER, NOT_COMPILED, OPPONENT, Seating
from ludix_core.state import reward
from ludix_core.streams import Streams

_OWN_SEEDS = np.zeros(0, np.uint64)


class OneSeatBatch(Batch):
    """The compiled part of the Gymnasium views. Its callers give it only games that exist.

    Args:
        game: The game and its options.
        size: The number of games.
        seat: The learner's seat, or None for a random one in each game.
        most_steps: After this many of the learner's actions, a game waits as a finished one does.
        may_forfeit: Whether an illegal action loses the game, rather than being refused.

    Attributes:
        chance: Each game's stream for its seating and its opponents' choices.
        seating: Who plays each game.
        needs_table: Whether the other seats wait for their agents, rather than playing in compiled code.
    """

    def __init__(self, game: Game, size: int, seat: int | None, most_steps: int, may_forfeit: bool) -> None:
        super().__init__(game, size, autoreset=False)
        self._seat, self._may_forfeit = -1 if seat is None else seat, may_forfeit
        self.needs_table = False
        self._limits = (game.action_count, most_steps, may_forfeit)
        self.chance = Streams(np.zeros(self.size, np.uint64))
        self.seating = Seating(
            learners=np.zeros(self.size, np.int64),
            steps=np.zeros(self.size, np.int64),
            streams=self.chance.states,
            seated=np.full((self.size, game.players), LEARNER),
            opponents=np.zeros(0, OPPONENT),
            pools=np.zeros((self.size, 2), np.int64),
            imagined=game.blank_states(1),
        )
        self._find_loops()

    def _find_loops(self) -> None:
        game = self.game
        self._loops = seat_loops.seat_loops(game.rules, game.observation, game.bots or seat_loops)
        self._finished, self._offenders = self._states["over"], self._states["offender"]

    # The compiled loops leave the buffers of the seats to act alone, so these are filled when asked for.
    @property
    def observations(self) -> np.ndarray:
        self._refresh(self._all)
        return self._observations

    @property
    def masks(self) -> np.ndarray:
        self._refresh(self._all)
        return self._masks

    @property
    def seats(self) -> np.ndarray:
        return self._states["to_move"].astype(np.int64)

    @property
    def finished(self) -> np.ndarray:
        return self._finished.copy()

    @property
    def forfeited(self) -> np.ndarray:
        """Whether each game was lost by an illegal action."""
        return self._offenders >= 0

    def keep_history(self) -> MoveLog:
        self.seating.opponents["bot"] = NOT_COMPILED  # compiled replies would bypass the log
        self.needs_table = True
        return super().keep_history()

    def seat_opponents(
        self, bots: Sequence[int], shares: np.ndarray, pools: np.ndarray, games: np.ndarray
    ) -> None:
        """Give each game its pool of opponents, and draw the other seats of `games` from theirs.

        Args:
            bots: For each opponent, an index into the game's bots, RANDOM or NOT_COMPILED.
            shares: Their cumulative chances within each pool, or NaN where all are equally likely.
            pools: For each game, the start and the end of its pool among `bots`.
            games: The games whose pools are new.
        """
        names, blind = getattr(self.game.bots, "NAMES", ()), getattr(self.game.bots, "BLIND", ())
        opponents = np.zeros(len(bots), OPPONENT)
        opponents["bot"] = NOT_COMPILED if self.move_log else bots
        opponents["could_peek"] = [bot >= 0 and names[bot] not in blind for bot in bots]
        opponents["share_so_far"] = shares
        seated = self.seating.seated
        seated += (pools - self.seating.pools)[:, :1] * (seated != LEARNER)
        self.seating = self.seating._replace(opponents=opponents, pools=pools)
        self.needs_table = NOT_COMPILED in opponents["bot"]
        self._loops.seat_opponents(self.seating, games)

    def begin(self, games: np.ndarray, seeds: np.ndarray | None = None, deals: bool = True) -> None:
        """Seat everyone at `games`, and let the bots play. Unless it `deals`, they go on from where they are.

        The games' chance comes from `seeds`, or else from their own streams.
        """
        seeds = _OWN_SEEDS if seeds is None else seeds
        self._loops.begin(self._states, self.seating, games, seeds, self._seat, deals)
        self._has_moved = True
        if self.move_log:
            self.move_log.restart(games)

    def step_learners(self, actions: Any) -> tuple[np.ndarray, np.ndarray, str | None]:
        """Play the learners' `actions` and the bots' replies. A game that waits ignores its action.

        Returns:
            The learners' rewards, which games have just ended, and why the first forfeit was one, or None.
        """
        actions = whole_numbers("actions", actions, self.size)
        rewards, ended = np.empty(self.size, np.float32), np.empty(self.size, bool)
        if log := self.move_log:
            steps_before = self.seating.steps.copy()
            log.note_starts(self._states, self._all)
        offending = self._loops.step(self._states, self.seating, actions, *self._limits, rewards, ended)
        refusal = (
            None if offending < 0 else self.game.refusal(self._states[offending], int(actions[offending]))
        )
        if refusal and not self._may_forfeit:
            raise ValueError(f"game {offending}: {refusal}")
        if log:
            self._note_learners(log, np.flatnonzero(self.seating.steps > steps_before), actions, ended)
        return rewards, ended, refusal

    def _note_learners(self, log: MoveLog, moved: np.ndarray, actions: np.ndarray, ended: np.ndarray) -> None:
        log.note_actions(moved, actions[moved])
        if len(games := np.flatnonzero(ended)):
            seats = range(self.game.players)
            rewards = [[reward(self._states[game], seat) for seat in seats] for game in games]
            log.games.end(games, np.array(rewards, np.float32))

    def observe_learners(self, games: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> None:
        """Fill a row of `masks` for each of `games`, and of `observations` too unless it has none."""
        compact = np.empty(self.game.layout.size, self.game.layout.dtype)
        self._loops.observe(self._states, self.seating.learners, games, compact, observations, masks)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_loops"}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        super().__setstate__(fields)
        opponents, imagined = self.seating.opponents.view(OPPONENT), self.game.blank_states(1)
        self.seating = self.seating._replace(opponents=opponents, imagined=imagined)
        self._find_loops()
