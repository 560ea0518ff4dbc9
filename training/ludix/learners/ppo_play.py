"""How PPO plays: a rollout of decisions with their advantages, and drills of the draw clock."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ludix.learners.advantages import NONE_YET, Chains, for_each_seat
from ludix.learners.decisions import Decisions
from ludix.learners.settings import PPOSettings
from ludix_core import Batch, Game
from ludix_core.envs.seated import SeatedBatch
from ludix_core.state import NOBODY

# It samples an action in each game, and plays none.
Decider = Callable[[Batch, np.random.Generator], Decisions]


class Rollout(NamedTuple):
    """The decisions between two updates, and their advantages."""

    decisions: Decisions
    is_ready: np.ndarray  # whether each decision has its target, and so is trained on
    advantages: np.ndarray  # a column for each seat that the network values, the mover's first

    def arrays(self) -> dict[str, np.ndarray]:
        """Return all its arrays, by name."""
        return self.decisions._asdict() | {"is_ready": self.is_ready, "advantages": self.advantages}


class ClockDrill(NamedTuple):
    """Practice at a game's draw clock, for a `share` of the decisions.

    Sampling always ends a stand-off, so in self-play waiting costs nothing and the clock never runs out. The
    longer a policy trains, the more surely its best action waits, and so draws. In a drill the mover is shown
    its last turn before the draw. If it waits, that decision ends with `reward`. The game itself goes on.
    """

    share: float
    reward: float

    def show_short_clocks(self, batch: Batch, random: np.random.Generator) -> np.ndarray:
        """Choose games to drill, change their observations until the next step, and return them."""
        games = np.flatnonzero(random.random(batch.size) < self.share)
        states = batch.snapshot(games)
        changed = batch.game.run_down_clock(states, 1 + random.integers(batch.game.players, size=len(games)))
        for game, state in zip(games[changed], states[changed], strict=True):
            batch.game.observation.observe(state, int(state["to_move"]), batch.observations[game])
        return games[changed]

    def which_stall(self, batch: Batch, games: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return those of `games` whose action would let a clock on its last turn run out."""
        states = batch.snapshot(games)
        batch.game.run_down_clock(states, np.ones(len(games), np.int64))
        for row, game in enumerate(games):
            batch.game.loops.try_action(states[row : row + 1], actions[game])
        return games[states["over"] & (states["winner"] == NOBODY)]


class Collector:
    """The learner's decisions, of one `kind`, in the games of a `batch`, a rollout at a time."""

    def __init__(self, batch: SeatedBatch, kind: type[Decisions], settings: PPOSettings) -> None:
        self.batch, self.settings = batch, settings
        self.shaping = batch.game.checked_shaping(settings.shaping)
        has_drills = settings.clock_drills and type(batch.game).run_down_clock is not Game.run_down_clock
        self.drill = ClockDrill(settings.clock_drills, settings.stalling_reward) if has_drills else None
        # The first rows carry each game's waiting decisions over, one row a seat.
        self.is_waiting = np.zeros((batch.size, batch.game.players), bool)
        self._last_rows: np.ndarray | None = None  # where they are until then
        rows = self.is_waiting.size + batch.size * settings.horizon
        self.decisions: Decisions = kind.blank(batch, rows)

    def collect(self, decide: Decider, random: np.random.Generator) -> Rollout:
        """Play `horizon` actions in each game, and estimate the advantages."""
        batch, settings, carried = self.batch, self.settings, self.is_waiting.size
        self._carry_over()
        waiting = np.where(self.is_waiting, np.arange(carried).reshape(self.is_waiting.shape), NONE_YET)
        values, action_values = self.decisions.valued()  # views, which fill as it plays
        chains = Chains(waiting, *values.shape)
        for first_row in range(carried, len(values), batch.size):
            drilled = self.drill.show_short_clocks(batch, random) if self.drill else np.zeros(0, int)
            taken = decide(batch, random)
            for column, entries in zip(self.decisions, taken, strict=True):
                column[first_row : first_row + batch.size] = entries
            chains.add(first_row, batch.seats)
            if self.drill:
                stalled = self.drill.which_stall(batch, drilled, taken.actions)
                rewards = for_each_seat(np.array([self.drill.reward]), chains.valued)
                chains.end(stalled, batch.seats[stalled], rewards)
            rewards, done = batch.advance(taken.actions)
            chains.end_games(done, rewards)

        self._last_rows = chains.waiting
        foreseen = action_values - values
        advantages = chains.advantages(self._shaped(values), foreseen, settings.discount, settings.gae_lambda)
        return Rollout(self.decisions, chains.successors != NONE_YET, advantages)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        """A potential added to each value gives the same advantages as its changes added to rewards."""
        if not self.shaping:
            return values
        potentials = self.shaping * self.batch.game.potential(self.decisions.observations)
        return values + for_each_seat(potentials, values.shape[1])

    def carried(self) -> dict[str, np.ndarray]:
        """Return which seats have a decision that waits, and those decisions."""
        self._carry_over()
        columns = self.decisions._asdict().items()
        return {"waiting": self.is_waiting} | {
            name: column[: self.is_waiting.size] for name, column in columns
        }

    def _carry_over(self) -> None:
        """Move the decisions that the last rollout left waiting into the first rows, once."""
        if self._last_rows is not None:
            self.is_waiting[:] = self._last_rows != NONE_YET
            for column in self.decisions:
                column[np.flatnonzero(self.is_waiting)] = column[self._last_rows[self.is_waiting]]
            self._last_rows = None
