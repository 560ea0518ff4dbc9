"""Compiled loops for games that wait for a learner, with built-in bots in the opponents' seats.

Nothing here checks an index: `SeatedBatch` does. Any game's rules and bots can be compiled in.
"""

import functools
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ludix_core.chance import draw_below, scramble
from ludix_core.compiling import compiled, compiled_for, generic
from ludix_core.contracts import Bots, Observation, Rules
from ludix_core.native.loops import is_allowed, play_or_forfeit, write_mask_for
from ludix_core.native.streams import draw_word
from ludix_core.state import State, is_draw, reward

LEARNER = -1  # in `Seating.seated`
ANY_SEAT = -1  # as `Seating.fixed_seat`
RANDOM, NOT_COMPILED, ITSELF = -1, -2, -3  # in OPPONENT, beside the indices of a game's own bots

# `share_so_far` is the chance of drawing this opponent or an earlier one, or NaN if all are equally likely.
OPPONENT = np.dtype([("bot", np.int64), ("could_peek", np.bool_), ("share_so_far", np.float64)], align=True)
# Sums over finished games: how many, their actions, those drawn, and the learner's share of the wins.
TALLY = np.dtype([("games", np.int64), ("actions", np.int64), ("draws", np.int64), ("score", np.float64)])


class Seating(NamedTuple):
    """Who plays each game of a batch, and how far it has got."""

    fixed_seat: int  # the learner's in every game, or ANY_SEAT
    learners: np.ndarray  # the learner's seat
    steps: np.ndarray  # the learner's actions so far
    lengths: np.ndarray  # everybody's
    streams: np.ndarray  # the chance of the seating and of the opponents
    seated: np.ndarray  # for each seat too: an index into `opponents`, or LEARNER
    opponents: np.ndarray  # of dtype OPPONENT
    pools: np.ndarray  # the start and the end of the `opponents` that it draws from
    tallies: np.ndarray  # a TALLY of the games against each opponent, then one of all; or none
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
def _tally(state: State, seating: Seating, game: int) -> None:
    seated, tallies = seating.seated[game], seating.tallies[game]
    for opponent, tally in enumerate(tallies):
        has_met = opponent == len(tallies) - 1
        for other in seated:
            has_met |= other == opponent
        if has_met:
            tally.games += 1
            tally.actions += seating.lengths[game]
            tally.draws += is_draw(state)
            tally.score += 1 / state.players if is_draw(state) else state.winner == seating.learners[game]


@generic
def _let_bots_play(state: State, seating: Seating, game: int, rules: Rules, bots: Bots) -> None:
    """Play until the game ends, or waits for the learner or for an agent that is not compiled."""
    while not state.over and state.to_move != seating.learners[game]:
        opponent = seating.opponents[seating.seated[game, state.to_move]]
        if opponent.bot in (NOT_COMPILED, ITSELF):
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
        seating.lengths[game] += 1


@generic
def _begin(state: State, seating: Seating, game: int, deals: bool, rules: Rules, bots: Bots) -> None:
    if state.over:
        _tally(state, seating, game)
    if deals:
        rules.deal(state)
    seating.learners[game] = seating.fixed_seat
    if seating.fixed_seat == ANY_SEAT:
        seating.learners[game] = draw_word(seating.streams, game) % np.uint64(state.players)
    seating.steps[game] = seating.lengths[game] = 0
    _seat_opponents(seating, game)
    _let_bots_play(state, seating, game, rules, bots)


@compiled
def write_rewards(states: np.ndarray, rewards: np.ndarray) -> None:
    """Write each seat's reward in each of `states`, which is 0 in an unfinished game."""
    for game, state in enumerate(states):
        for seat in range(state.players):
            rewards[game, seat] = reward(state, seat)


@generic
def choose(bot: int, state: State) -> int:
    """Let this module stand in for a game's `Bots` while none of them is seated. It is never called."""
    return 0


@functools.cache
def seat_loops(rules: Rules, observation: Observation, bots: Bots) -> SimpleNamespace:
    """Compile the loops of a `SeatedBatch`, for one game's `rules`, `observation` and `bots`."""
    compiled = compiled_for(rules)

    @compiled
    def seat_opponents(seating: Seating, games: np.ndarray) -> None:
        for game in games:
            _seat_opponents(seating, game)

    @compiled
    def begin(
        states: np.ndarray, seating: Seating, games: np.ndarray, seeds: np.ndarray, deals: bool
    ) -> None:
        for row, game in enumerate(games):
            if len(seeds):
                states[game].stream = seeds[row]
            _begin(states[game], seating, game, deals, rules, bots)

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
                seating.lengths[game] += 1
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
        fills_final: bool,
    ) -> None:
        """Write the masks, and the observations too if there are rows for them."""
        for row, game in enumerate(games):
            mask = masks[row]
            write_mask_for(states[game], learners[game], mask, rules)
            if fills_final and states[game].over:
                for action in range(len(mask)):
                    mask[action] = 1
            if len(observations):
                observation.observe(states[game], learners[game], compact)
                converted = observations[row]
                for index in range(len(converted)):
                    converted[index] = compact[index]

    return SimpleNamespace(seat_opponents=seat_opponents, begin=begin, step=step, observe=observe)
