"""How TD plays, in compiled code: each decision values every action, explores, and is noted in a rollout."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ludix.learners.settings import TDSettings
from ludix.networks import ValueNetwork
from ludix_core.chance import next_below
from ludix_core.compiling import compiled, compiled_for, generic, inlined
from ludix_core.contracts import ActionValuer, Bots, Observation, Rules
from ludix_core.envs.seated import SeatedBatch
from ludix_core.native.loops import list_actions
from ludix_core.native.seat_loops import Seating, advance_one
from ludix_core.native.threads import in_slices
from ludix_core.state import State

_GAMES_IN_A_JOB = 4


class Trajectories(NamedTuple):
    """The decisions between two updates, indexed by game and then by time."""

    samples: np.ndarray  # what the network needs to value the action taken
    actions: np.ndarray
    seats: np.ndarray
    values: np.ndarray  # after the action taken, for each seat in turn order from the mover
    best_values: np.ndarray  # the same, after the action that is best for the mover
    ended: np.ndarray  # whether the action ended its game
    rewards: np.ndarray  # of each seat, where it did


class Player(NamedTuple):
    """The network as one thread plays it: how it explores, and its room to work in."""

    weights: Any
    work: Any
    temperature: float
    random_share: float
    seen: np.ndarray
    actions: np.ndarray
    values: np.ndarray


class Actor:
    """The player of a value `network`'s rollouts in a `batch`. Its `threads` never change the result."""

    def __init__(self, batch: SeatedBatch, network: ValueNetwork, settings: TDSettings, threads: int) -> None:
        self.batch, self.network, self.settings, self.threads = batch, network, settings, threads
        game = batch.game
        self._loops = _playing_loops(game.rules, game.observation, batch.seated_bots, network.compiled_form)

        # Play no game, so that the run's clock does not count the compiling.
        idle = (np.zeros(0, np.uint64), self._player(network.compiled_weights()), self._empty_rollout())
        if batch.is_compiled:
            self._loops.play_games(batch.states, batch.seating, *idle, 0, 0)
        else:
            self._loops.decide_once(batch.states[:0], *idle, 0)

    def play(self, random: np.random.Generator, meanwhile: Callable[[], object]) -> Trajectories:
        """Play a rollout from a copy of the weights, while one of the threads calls `meanwhile`."""
        weights, rollout = self.network.compiled_weights(), self._empty_rollout()
        streams = random.integers(2**64, size=len(self.batch), dtype=np.uint64)
        play = self._play_game_by_game if self.batch.is_compiled else self._play_step_by_step
        play(weights, streams, rollout, meanwhile)
        return rollout

    def _play_game_by_game(
        self, weights: Any, streams: np.ndarray, rollout: Trajectories, meanwhile: Callable[[], object]
    ) -> None:
        """Share the games among the threads, the first of which joins in once it is free."""
        batch, jobs = self.batch, iter(range(0, len(self.batch), _GAMES_IN_A_JOB))

        def work(thread: slice) -> None:
            player, seating = (
                self._player(weights),
                batch.seating._replace(imagined=batch.game.blank_states(1)),
            )
            try:
                if thread.start == 0:
                    meanwhile()
                for first in jobs:
                    end = min(first + _GAMES_IN_A_JOB, len(batch))
                    self._loops.play_games(batch.states, seating, streams, player, rollout, first, end)
            finally:
                list(jobs)  # after an error or Ctrl-C, this leaves the other threads nothing to do

        in_slices(work, self.threads, self.threads)

    def _play_step_by_step(
        self, weights: Any, streams: np.ndarray, rollout: Trajectories, meanwhile: Callable[[], object]
    ) -> None:
        """Play in this thread, which is the one that agents expect."""

        def play() -> None:
            player = self._player(weights)
            for time in range(self.settings.horizon):
                self._loops.decide_once(self.batch.states, streams, player, rollout, time)
                rollout.rewards[:, time], rollout.ended[:, time] = self.batch.advance(
                    rollout.actions[:, time]
                )

        def work(own: slice) -> None:
            for job in [play, meanwhile][own]:
                job()

        # Opponents may be on the learner's device, and MPS crashes if two threads use it.
        in_slices(work, 2, 1 if self.network.device.type == "mps" else self.threads)

    def _player(self, weights: Any) -> Player:
        game, settings = self.batch.game, self.settings
        return Player(
            weights,
            self.network.workspace(),
            settings.softmax_temperature,
            settings.random_share,
            seen=np.empty(game.layout.size, game.layout.dtype),
            actions=np.empty(game.action_count, np.int64),
            values=np.empty(game.action_count),
        )

    def _empty_rollout(self) -> Trajectories:
        game, shape = self.batch.game, (len(self.batch), self.settings.horizon)
        for_each_seat = (*shape, game.players)
        return Trajectories(
            samples=np.empty((*shape, self.network.sample_size(game)), game.layout.dtype),
            actions=np.empty(shape, np.int64),
            seats=np.empty(shape, np.int64),
            values=np.empty(for_each_seat, np.float32),
            best_values=np.empty(for_each_seat, np.float32),
            ended=np.empty(shape, bool),
            rewards=np.empty(for_each_seat, np.float32),
        )


@generic
def _decide(
    state: State,
    stream: Any,
    player: Player,
    rollout: Trajectories,
    game: int,
    time: int,
    rules: Rules,
    observation: Observation,
    valuer: ActionValuer,
) -> Any:
    """Choose the action of one `game` and `time` of `rollout`, and return the stream's next state."""
    work, seen, actions = player.work, player.seen, player.actions
    legal = list_actions(state, actions, rules)
    observation.observe(state, int(state.to_move), seen)
    valuer.action_values(player.weights, work, seen, actions[:legal], player.values)
    after, best, chosen = _explore(stream, player.values[:legal], player.temperature, player.random_share)

    valuer.encode_sample(work, seen, actions[chosen], rollout.samples[game, time])
    rollout.actions[game, time], rollout.seats[game, time] = actions[chosen], state.to_move
    valuer.seat_values(work, actions[chosen], rollout.values[game, time])
    valuer.seat_values(work, actions[best], rollout.best_values[game, time])
    return after


@functools.cache
def _playing_loops(
    rules: Rules, observation: Observation, bots: Bots, valuer: ActionValuer
) -> SimpleNamespace:
    compiled = compiled_for(rules)

    @compiled
    def play_games(
        states: np.ndarray,
        seating: Seating,
        streams: np.ndarray,
        player: Player,
        rollout: Trajectories,
        first: int,
        end: int,
    ) -> None:
        for game in range(first, end):
            state = states[game]
            for time in range(rollout.actions.shape[1]):
                streams[game] = _decide(
                    state, streams[game], player, rollout, game, time, rules, observation, valuer
                )
                action, rewards = rollout.actions[game, time], rollout.rewards[game, time]
                rollout.ended[game, time] = advance_one(state, action, seating, game, rewards, rules, bots)

    @compiled
    def decide_once(
        states: np.ndarray, streams: np.ndarray, player: Player, rollout: Trajectories, time: int
    ) -> None:
        for game, state in enumerate(states):
            streams[game] = _decide(
                state, streams[game], player, rollout, game, time, rules, observation, valuer
            )

    return SimpleNamespace(play_games=play_games, decide_once=decide_once)


@compiled
def _explore(
    stream: Any, values: np.ndarray, temperature: float, random_share: float
) -> tuple[Any, int, int]:
    """Return the stream's next state, the index of the best of `values`, and that of the one to play."""
    best, total = 0, 0.0
    for index in range(len(values)):
        if values[index] > values[best]:
            best = index
    stream, uniform = _next_uniform(stream)
    if uniform < random_share:
        stream, chosen = next_below(stream, len(values))
        return stream, best, chosen
    for value in values:
        total += np.exp((value - values[best]) / temperature)
    stream, uniform = _next_uniform(stream)
    chosen, left = 0, uniform * total - np.exp((values[0] - values[best]) / temperature)
    while left > 0 and chosen < len(values) - 1:
        chosen += 1
        left -= np.exp((values[chosen] - values[best]) / temperature)
    return stream, best, chosen


@inlined
def _next_uniform(stream: Any) -> tuple[Any, float]:
    stream, high = next_below(stream, 4096)
    stream, low = next_below(stream, 4096)
    return stream, (high + (low + 0.5) / 4096) / 4096
