"""A batch whose games each wait for a learner, while opponents play the other seats."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ludix_core.checks import brief
from ludix_core.envs.batch import Batch, whole_numbers
from ludix_core.envs.move_log import MoveLog
from ludix_core.game import Game
from ludix_core.native import seat_loops
from ludix_core.native.seat_loops import ANY_SEAT, ITSELF, LEARNER, NOT_COMPILED, OPPONENT, TALLY, Seating
from ludix_core.native.streams import Streams

NO_LIMIT = 2**62
_MOST_DEALS = 2000
_OWN_SEEDS = np.zeros(0, np.uint64)

# It moves the opponents in some games until each is over or waits for the learner, and gives the rewards.
Replier = Callable[[np.ndarray], np.ndarray]


class SeatedBatch(Batch):
    """Games that wait for a learner, which has one seat of each. The others sample their opponents by weight.

    Until opponents are seated it is self-play, in which the learner has every seat. It is a `Batch`, whose
    `observations`, `masks` and `seats` are always those of a seat that the learner plays.

    Args:
        game: The game and its options.
        size: The number of games.
        seed: The seed of the first deals.
        seat: The learner's seat, or None for a random one in each game.
        most_steps: After this many of the learner's actions, a game waits as a finished one does.
        on_illegal: "raise" to refuse an illegal action of the learner's, or "lose" to end its game.
    """

    own_reward: Callable[..., Any] | None = None
    own_potential: Callable[..., Any] | None = None

    def __init__(
        self,
        game: Game,
        size: int,
        seed: int | None = None,
        seat: int | None = None,
        most_steps: int = NO_LIMIT,
        on_illegal: str = "raise",
    ) -> None:
        super().__init__(game, size, seed, autoreset=False)  # an opponent's illegal action is always refused
        self._may_forfeit = on_illegal == "lose"
        self._limits = (game.action_count, most_steps, self._may_forfeit)
        self.chance = Streams(np.zeros(self.size, np.uint64))
        self.seating = Seating(
            fixed_seat=ANY_SEAT if seat is None else seat,
            learners=np.zeros(self.size, np.int64),
            steps=np.zeros(self.size, np.int64),
            lengths=np.zeros(self.size, np.int64),
            streams=self.chance.states,
            seated=np.zeros((self.size, game.players), np.int64),
            opponents=np.array([(ITSELF, False, np.nan)], OPPONENT),
            pools=np.tile([0, 1], (self.size, 1)),
            tallies=np.zeros((self.size, 0), TALLY),
            imagined=game.blank_states(1),
        )
        self._compact = np.empty(game.layout.size, game.layout.dtype)  # room for one observation
        self._reply: Replier | None = None
        self._is_stale = False
        self._choose_loops()

    def _choose_loops(self) -> None:
        opponents, game = self.seating.opponents, self.game
        if self.move_log:  # compiled replies would bypass it
            opponents["bot"][opponents["bot"] != ITSELF] = NOT_COMPILED
        self._is_compiled = not self.move_log and NOT_COMPILED not in opponents["bot"]
        # Without the game's bots, the loops are much quicker to compile.
        bots: Any = game.bots if (opponents["bot"] >= 0).any() else seat_loops
        self._loops = seat_loops.seat_loops(game.rules, game.observation, bots)
        self._finished, self._offenders = self._states["over"], self._states["offender"]

    @property
    def states(self) -> np.ndarray:
        """The engine's own states, for a learner to change. Nothing checks them."""
        self._is_stale = True
        return self._states

    # The loops leave these buffers alone, since a view writes its own. So they are filled when asked for.
    @property
    def observations(self) -> np.ndarray:
        self._catch_up()
        return self._observations

    @property
    def masks(self) -> np.ndarray:
        self._catch_up()
        return self._masks

    def _catch_up(self) -> None:
        if self._is_stale:
            self.observe_movers(self._observations, self._masks)
            self._is_stale = False

    def observe_movers(self, observations: np.ndarray, masks: np.ndarray) -> None:
        """Write the `observations` and `masks` into arrays of the same shapes, which nothing checks."""
        self.game.loops.observe(self._states, self._all, self.seats, observations, masks)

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
        is_new, log = self.move_log is None, super().keep_history()
        if is_new:
            self._choose_loops()
        return log

    def seat_opponents(
        self, bots: Sequence[int], shares: np.ndarray, pools: np.ndarray, games: np.ndarray, reply: Replier
    ) -> None:
        """Give each game its pool of opponents, and draw the other seats of `games` from theirs.

        Args:
            bots: For each opponent, an index into the game's bots, RANDOM, NOT_COMPILED or ITSELF.
            shares: Their cumulative chances within each pool, or NaN where all are equally likely.
            pools: For each game, the start and the end of its pool among `bots`.
            games: The games whose pools are new.
            reply: What moves the opponents, unless all are compiled.
        """
        names, blind = getattr(self.game.bots, "NAMES", ()), getattr(self.game.bots, "BLIND", ())
        could_peek = (bot >= 0 and names[bot] not in blind for bot in bots)
        opponents = np.array(list(zip(bots, could_peek, shares, strict=True)), OPPONENT)
        seated = self.seating.seated
        seated += (pools - self.seating.pools)[:, :1] * (seated != LEARNER)
        self.seating, self._reply = self.seating._replace(opponents=opponents, pools=pools), reply
        self._choose_loops()
        self._loops.seat_opponents(self.seating, games)

    def take_tallies(self) -> np.ndarray:
        """Return a `TALLY` against each opponent and one of all, over the games ended since last time."""
        taken, totals = self.seating.tallies, np.zeros(len(self.seating.opponents) + 1, TALLY)
        self.seating = self.seating._replace(tallies=np.zeros((self.size, len(totals)), TALLY))
        for name in TALLY.names or ():
            totals[name][: taken.shape[1]] = taken[name].sum(axis=0)
        return totals

    def begin(self, games: np.ndarray, seeds: np.ndarray | None = None, deals: bool = True) -> np.ndarray:
        """Seat everyone at `games`, play up to the learner's turn, and return the games that end before it.

        Unless it `deals`, they go on from where they are. Their chance starts from `seeds`, if given.
        """
        self._loops.begin(self._states, self.seating, games, _OWN_SEEDS if seeds is None else seeds, deals)
        self._has_moved = self._is_stale = True
        if self.move_log:
            self.move_log.restart(games)
        if self._reply and not self._is_compiled:
            self._reply(games)
        return games[self._finished[games]]

    def deal(self, games: np.ndarray, seeds: np.ndarray | None = None) -> None:
        """Do as `begin` does with `games` and `seeds`, and deal again until the learner gets a turn."""
        for _ in range(_MOST_DEALS):
            if not len(games):
                return
            games, seeds = self.begin(games, seeds), None
        raise ValueError(
            f"{_MOST_DEALS:,} games in a row ended before the learner's first turn: check the options"
        )

    def advance(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Play the learner's `actions` and the replies, and deal again the games that end.

        Returns:
            Each seat's reward in each game, and whether each game has just ended.
        """
        seen = [self.observe(seat)[0] for seat in range(self.game.players)] if self.own_reward else []
        ended = self.step_learners(actions)[1]
        rewards = self._rewards()
        for seat, before in enumerate(seen):
            rewards[:, seat] = self.reward(before, self.observe(seat)[0], rewards[:, seat], ended)
        self.deal(np.flatnonzero(ended))
        return rewards, ended

    def use_functions(self, reward: Any = None, potential: Any = None) -> None:
        """Give the learner a `reward` or a `potential` of the user's. The games' results stay as they are."""
        self.own_reward, self.own_potential = reward, potential

    def reward(
        self, before: np.ndarray, after: np.ndarray, rewards: np.ndarray, ended: np.ndarray
    ) -> np.ndarray:
        """Return the user's rewards for one seat's step, from its observations and the game's `rewards`."""
        assert self.own_reward
        found = self.own_reward(
            before.astype(np.float32), after.astype(np.float32), rewards.copy(), ended.copy()
        )
        return _one_number_a_row("reward", found, len(rewards))

    def potential(self, observations: np.ndarray) -> np.ndarray:
        """Return the potential of each of `observations`: the user's, or else the game's."""
        if self.own_potential is None:
            return self.game.potential(observations)
        return _one_number_a_row(
            "potential", self.own_potential(observations.astype(np.float32)), len(observations)
        )

    def step_learners(self, actions: Any) -> tuple[np.ndarray, np.ndarray, str | None]:
        """Play the learner's `actions` and the replies. A game that waits ignores its action.

        Returns:
            The rewards of the learner's own seat, which games have just ended, and why the first forfeit was
            one, or None.
        """
        actions = whole_numbers("actions", actions, self.size)
        rewards, ended = np.empty(self.size, np.float32), np.empty(self.size, bool)
        if log := self.move_log:
            steps_before = self.seating.steps.copy()
            log.note_starts(self._states, self._all)
        offending = self._loops.step(self._states, self.seating, actions, *self._limits, rewards, ended)
        self._is_stale, refusal = True, None
        if offending >= 0:
            refusal = self.game.refusal(self._states[offending], int(actions[offending]))
            if not self._may_forfeit:
                raise ValueError(f"game {offending}: {refusal}")
        if log:
            moved = np.flatnonzero(self.seating.steps > steps_before)
            log.note_actions(moved, actions[moved])
            log.games.end(np.flatnonzero(ended), self._rewards()[ended])
        if self._reply and not self._is_compiled:
            was_finished = self.finished
            rewards += self._reply(self._all)[self._all, self.seating.learners]
            ended |= self._finished & ~was_finished
        return rewards, ended, refusal

    def _move(self, games: np.ndarray, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> None:
        self.seating.lengths[games] += 1
        super()._move(games, actions, rewards, done)

    def _rewards(self) -> np.ndarray:
        rewards = np.empty((self.size, self.game.players), np.float32)
        seat_loops.write_rewards(self._states, rewards)
        return rewards

    def observe_learners(
        self, games: np.ndarray, observations: np.ndarray, masks: np.ndarray, fills_final: bool
    ) -> None:
        """Fill a row of `masks` for each of `games`, and of `observations` too unless it has none.

        With `fills_final`, a finished game's mask is all ones.
        """
        self._loops.observe(
            self._states, self.seating.learners, games, self._compact, observations, masks, fills_final
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_loops"}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        super().__setstate__(fields)
        opponents, tallies = self.seating.opponents.view(OPPONENT), self.seating.tallies.view(TALLY)
        imagined = self.game.blank_states(1)
        self.seating = self.seating._replace(opponents=opponents, tallies=tallies, imagined=imagined)
        self._choose_loops()


def _one_number_a_row(what: str, found: Any, rows: int) -> np.ndarray:
    numbers = np.asarray(found, np.float32)
    if numbers.shape != (rows,) or not np.isfinite(numbers).all():
        raise ValueError(f"{what} must return {rows:,} finite numbers, one for each row, not {brief(found)}")
    return numbers
