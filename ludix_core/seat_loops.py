"""Compiled loops for games that each wait for one seat, the learner's, with built-in bots in the others.

Nothing here checks an index: `OneSeatBatch` does. Any game's rules and bots can be compiled in.
"""

import functools
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ludix_core.chance import draw_below, scramble
from ludix_core.compiling import compiled_for, generic
from ludix_core.contracts import Bots, Observation, Rules
from ludix_core.loops import is_allowed, play_or_forfeit, write_mask_for
from ludix_core.state import State, reward
from ludix_core.streams import draw_word

LEARNER = -1  # in `Seating.seated`
RANDOM, NOT_COMPILED = -1, -2  # in OPPONENT, beside the indices of a game's own bots
# `share_so_far` is the chance of drawing this opponent or an earlier one, or NaN if all are equally likely.
OPPONENT = np.dtype([("bot", np.int64), ("could_peek", np.bool_), ("share_so_far", np.float64)], align=True)


class Seating(NamedTuple):
    """Who plays each game of a batch, and how far its learner has got."""

    learners: np.ndarray  # the learner's seat
    steps: np.ndarray  # the learner's actions so far
    streams: np.ndarray  # the chance of the seating, of the opponents and of later deals
    seated: np.ndarray  # for each seat too: an index into `opponents`, or LEARNER
    opponents: np.ndarray  # of dtype OPPONENT
    pools: np.ndarray  # the start and the end of the `opponents` that it draws from
    imagined: np.ndarray  # room for one state, which a bot is given instead of the true one


@generic
def _draw_opponent(seating: Seating, game: int) -> int:
    opponents, first, end = seating.opponents, seating.pools[game, 0], seating.pools[game, 1]
    if end - first == 1:
        return first
    word = draw_word(seating.streams, game)
    if np.isnan(opponents[first].share_so_far):
        return first + np.int64(word % np.uint64(end - first))
    drawn, uniform = first, (word >> np.uint64(11)) / 2**53
    while opponents[drawn].share_so_far <= uniform:
        drawn += 1
    return drawn


@generic
def _seat_opponents(seating: Seating, game: int) -> None:
    for seat in range(seating.seated.shape[1]):
        seating.seated[game, seat] = _draw_opponent(seating, game)
    seating.seated[game, seating.learners[game]] = LEARNER


@generic
def _let_bots_play(state: State, seating: Seating, game: int, rules: Rules, bots: Bots) -> None:
    """Play until the game ends, or waits for the learner or for an agent that is not compiled."""
    while not state.over and state.to_move != seating.learners[game]:
        opponent = seating.opponents[seating.seated[game, state.to_move]]
        if opponent.bot == NOT_COMPILED:
            return
        seating.imagined[0] = state
        imagined = seating.imagined[0]
        imagined.stream = scramble(~draw_word(seating.streams, game))
        if opponent.could_peek:
            rules.resample(imagined, int(np.int64(state.to_move)))
        if opponent.bot == RANDOM:
            rules.play(state, rules.nth_action(imagined, draw_below(imagined, rules.count_actions(imagined))))
        else:
            rules.play(state, bots.choose(opponent.bot, imagined))


@generic
def choose(bot: int, state: State) -> int:
    """Let this module stand in for the `Bots` of a game that has none. It is never called."""
    return 0


@functools.cache
def seat_loops(rules: Rules, observation: Observation, bots: Bots) -> SimpleNamespace:
    """Compile the loops of a `OneSeatBatch`, for one game's `rules`, `observation` and `bots`."""
    compiled = compiled_for(rules)

    @compiled
    def seat_opponents(seating: Seating, games: np.ndarray) -> None:
        for game in games:
            _seat_opponents(seating, game)

    @compiled
    def begin(
        states: np.ndarray, seating: Seating, games: np.ndarray, seeds: np.ndarray, seat: int, deals: bool
    ) -> None:
        for row, game in enumerate(games):
            state = states[game]
            state.stream = seeds[row] if len(seeds) else draw_word(seating.streams, game)
            if deals:
                rules.deal(state)
            seating.learners[game] = seat
            if seat < 0:
                seating.learners[game] = draw_word(seating.streams, game) % np.uint64(state.players)
            seating.steps[game] = 0
            _seat_opponents(seating, game)
            _let_bots_play(state, seating, game, rules, bots)

    @compiled
    def step(
        states: np.ndarray,
        seating: Seating,
        actions: np.ndarray,
        action_count: int,
        most_steps: int,
        may_forfeit: bool,
        rewards: np.ndarray,
        ended: np.ndarray,
    ) -> int:
        """Return the first game whose action is illegal, or -1. Unless it may forfeit, no game then moves."""
        offending = -1
        for game in range(len(states) - 1, -1, -1):
            is_playing = not states[game].over and seating.steps[game] < most_steps
            if is_playing and not is_allowed(states[game], actions[game], action_count, rules):
                offending = game
        if offending >= 0 and not may_forfeit:
            return offending
        for game, state in enumerate(states):
            rewards[game], ended[game] = 0, False
            if not state.over and seating.steps[game] < most_steps:
                seating.steps[game] += 1
                play_or_forfeit(state, actions[game], action_count, rules)
                _let_bots_play(state, seating, game, rules, bots)
                if state.over:
                    rewards[game], ended[game] = reward(state, seating.learners[game]), True
        return offending

    @compiled
    def observe(
        states: np.ndarray,
        learners: np.ndarray,
        games: np.ndarray,
        compact: np.ndarray,
        observations: np.ndarray,
        masks: np.ndarray,
    ) -> None:
        """Write the masks, and the observations too if there are rows for them."""
        for row, game in enumerate(games):
            write_mask_for(states[game], learners[game], masks[row], rules)
            if len(observations):
                observation.observe(states[game], learners[game], compact)
                converted = observations[row]
                for index in range(len(converted)):
                    converted[index] = compact[index]

    return SimpleNamespace(seat_opponents=seat_opponents, begin=begin, step=step, observe=observe)
