"""Compiled loops over any game's rules.

Nothing here checks an index. `GameEnv` and `Batch` check whatever comes from a user first.
"""

import functools
from types import ModuleType, SimpleNamespace

import numpy as np

from ludix_core.buffers import finish_streaming, stream
from ludix_core.chance import next_below, scramble
from ludix_core.compiling import compiled_for
from ludix_core.state import reward

GAME_OVER, REFUSED = -1, -2
_GAMES_IN_CACHE = 256


@functools.cache
def rule_loops(rules: ModuleType, observation: ModuleType) -> SimpleNamespace:
    compiled = compiled_for(rules)

    @compiled
    def deal(states: np.ndarray, games: np.ndarray) -> None:
        for game in games:
            rules.deal(states[game])

    @compiled
    def try_action(states: np.ndarray, action: int) -> int:
        """Play in the only game of `states`. Gives the seat to act, GAME_OVER or REFUSED."""
        state = states[0]
        if state.over or not rules.is_legal(state, action):
            return REFUSED
        rules.play(state, action)
        return GAME_OVER if state.over else state.to_move

    @compiled
    def observe_one(
        states: np.ndarray, seat: int, compact: np.ndarray, values: np.ndarray, mask: np.ndarray
    ) -> None:
        state = states[0]
        observation.observe(state, seat, compact)
        for index in range(len(values)):
            values[index] = compact[index]
        if seat == state.to_move and not state.over:
            rules.write_mask(state, mask)
        else:
            mask[:] = 0

    @compiled
    def observe(
        states: np.ndarray, games: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
    ) -> None:
        for row in range(len(games)):
            state = states[games[row]]
            observation.observe(state, seats[row], observations[row])
            if seats[row] == state.to_move and not state.over:
                rules.write_mask(state, masks[row])
            else:
                masks[row] = 0

    @compiled
    def first_illegal(states: np.ndarray, games: np.ndarray, actions: np.ndarray, action_count: int) -> int:
        for row in range(len(games)):
            state, action = states[games[row]], actions[row]
            if not state.over and not (0 <= action < action_count and rules.is_legal(state, action)):
                return row
        return -1

    @compiled
    def step(
        states: np.ndarray,
        games: np.ndarray,
        actions: np.ndarray,
        autoreset: bool,
        staging: np.ndarray,
        observations: np.ndarray,
        masks: np.ndarray,
        seats: np.ndarray,
        rewards: np.ndarray,
        done: np.ndarray,
    ) -> None:
        """Observations are streamed from `staging`, one row long, unless that is empty."""
        # In two passes, so that the unpredictable branches of moving never hold up the writing.
        for first in range(0, len(games), _GAMES_IN_CACHE):
            rows = range(first, min(first + _GAMES_IN_CACHE, len(games)))
            for row in rows:
                game, action = games[row], actions[row]
                state = states[game]
                if state.over:
                    continue
                if 0 <= action < masks.shape[1] and rules.is_legal(state, action):
                    rules.play(state, action)
                else:
                    state.over, state.offender = True, state.to_move
                if state.over:
                    done[game] = True
                    for seat in range(state.players):
                        rewards[game, seat] = reward(state, seat)
                    if autoreset:
                        rules.deal(state)
            for row in rows:
                game = games[row]
                state = states[game]
                seats[game] = state.to_move
                observation.observe(state, seats[game], staging if len(staging) else observations[game])
                if len(staging):
                    stream(staging, observations[game])
                if state.over:
                    masks[game] = 0
                else:
                    rules.write_mask(state, masks[game])
        finish_streaming()

    @compiled
    def random_actions(states: np.ndarray, dice: np.ndarray, actions: np.ndarray) -> None:
        for game in range(len(states)):
            state = states[game]
            if not state.over:
                dice[game], rank = next_below(dice[game], rules.count_actions(state))
                actions[game] = rules.nth_action(state, rank)

    @compiled
    def resample(states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        for game in range(len(states)):
            # Scrambled, or a resampling with the deal's own seed could repeat the deal's draws.
            states[game].stream = scramble(~seeds[game])
            rules.resample(states[game], seats[game])

    functions = (deal, try_action, observe_one, observe, first_illegal, step, random_actions, resample)
    return SimpleNamespace(**{function.__name__: function for function in functions})


@functools.cache
def bot_loops(bots: ModuleType) -> SimpleNamespace:
    compiled = compiled_for(bots)

    @compiled
    def choose(bot: int, states: np.ndarray, actions: np.ndarray) -> None:
        for game in range(len(states)):
            actions[game] = bots.choose(bot, states[game])

    return SimpleNamespace(choose=choose)
