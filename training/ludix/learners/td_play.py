"""How TD plays, in compiled code: each decision values every action, explores, and is noted in a rollout."""

import functools
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ludix_core.chance import next_below
from ludix_core.compiling import compiled, compiled_for, generic, inlined
from ludix_core.contracts import ActionValuer, Observation, Rules
from ludix_core.loops import list_actions
from ludix_core.state import NOBODY, State, reward


class Rollout(NamedTuple):
    """The decisions between two updates, indexed by game and then by time."""

    samples: np.ndarray  # what the network needs to value the action taken
    actions: np.ndarray
    seats: np.ndarray
    values: np.ndarray  # after the action taken, for each seat in turn order from the mover
    best_values: np.ndarray  # the same, after the action that is best for the mover
    ended: np.ndarray  # whether the action ended its game
    drawn: np.ndarray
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


@generic
def _decide(
    state: State,
    stream: Any,
    player: Player,
    rollout: Rollout,
    game: int,
    time: int,
    rules: Rules,
    observation: Observation,
    valuer: ActionValuer,
) -> Any:
    """Choose the action at one place of `rollout`, and return the stream's next state."""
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
def playing_loops(rules: Rules, observation: Observation, valuer: ActionValuer) -> SimpleNamespace:
    """Compile `play_rollout`, for self-play, and `decide_once`, for games that others also play in."""
    compiled = compiled_for(rules)

    @compiled
    def play_rollout(states: np.ndarray, streams: np.ndarray, player: Player, rollout: Rollout) -> None:
        for game, state in enumerate(states):
            for time in range(rollout.actions.shape[1]):
                streams[game] = _decide(
                    state, streams[game], player, rollout, game, time, rules, observation, valuer
                )
                rules.play(state, rollout.actions[game, time])
                if state.over:
                    rollout.ended[game, time], rollout.drawn[game, time] = True, state.winner == NOBODY
                    for seat in range(state.players):
                        rollout.rewards[game, time, seat] = reward(state, seat)
                    rules.deal(state)

    @compiled
    def decide_once(
        states: np.ndarray, streams: np.ndarray, player: Player, rollout: Rollout, time: int
    ) -> None:
        for game, state in enumerate(states):
            streams[game] = _decide(
                state, streams[game], player, rollout, game, time, rules, observation, valuer
            )

    return SimpleNamespace(play_rollout=play_rollout, decide_once=decide_once)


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
