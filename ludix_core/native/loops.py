"""Compiled loops over any game's rules.

Nothing here checks an index. `GameEnv` and `Batch` check whatever comes from a user first.
"""

import functools
from types import SimpleNamespace

import numpy as np

from ludix_core.chance import next_below, scramble
from ludix_core.compiling import compiled_for, generic
from ludix_core.contracts import Bots, Observation, Rules
from ludix_core.native.buffers import finish_streaming, stream
from ludix_core.state import State, reward

GAME_OVER, REFUSED = -1, -2
_GAMES_IN_CACHE = 256


@generic
def list_actions(state: State, out: np.ndarray, rules: Rules) -> int:
    """Write the legal actions at the start of `out`, and return how many there are."""
    legal = rules.count_actions(state)
    for rank in range(legal):
        out[rank] = rules.nth_action(state, rank)
    return legal


@generic
def is_allowed(state: State, action: int, action_count: int, rules: Rules) -> bool:
    """Tell whether `action`, which may be any number, exists and is legal."""
    return 0 <= action < action_count and rules.is_legal(state, action)


@generic
def play_or_forfeit(state: State, action: int, action_count: int, rules: Rules) -> None:
    """Play `action`, or end the game with a loss for the mover if it is not allowed."""
    if is_allowed(state, action, action_count, rules):
        rules.play(state, action)
    else:
        state.over, state.offender = True, state.to_move


@generic
def _settle(state: State, rewards: np.ndarray, autoreset: bool, rules: Rules) -> None:
    for seat in range(state.players):
        rewards[seat] = reward(state, seat)
    if autoreset:
        rules.deal(state)


@generic
def write_mask_for(state: State, seat: int, mask: np.ndarray, rules: Rules) -> None:
    """Write the mask of `seat`, which is all zero unless it is to act."""
    if seat == state.to_move and not state.over:
        rules.write_mask(state, mask)
    else:
        mask[:] = 0


@generic
def _observe_into(state: State, out: np.ndarray, staging: np.ndarray, observation: Observation) -> None:
    """Write the mover's observation: straight into `out` if `staging` is empty, and else past the cache."""
    observation.observe(state, int(np.int64(state.to_move)), staging if len(staging) else out)
    if len(staging):
        stream(staging, out)


@functools.cache
def rule_loops(rules: Rules, observation: Observation) -> SimpleNamespace:
    """Compile the loops that environments and batches run, for one game's `rules` and `observation`."""
    compiled = compiled_for(rules)

    @compiled
    def deal(states: np.ndarray, games: np.ndarray) -> None:
        for game in games:
            rules.deal(states[game])

    @compiled
    def try_action(states: np.ndarray, action: int) -> int:
        """Play in the only game of `states`. Return the seat to act, GAME_OVER or REFUSED."""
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
        write_mask_for(state, seat, mask, rules)

    @compiled
    def observe(
        states: np.ndarray, games: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
    ) -> None:
        for row in range(len(games)):
            state = states[games[row]]
            observation.observe(state, seats[row], observations[row])
            write_mask_for(state, seats[row], masks[row], rules)

    @compiled
    def first_illegal(states: np.ndarray, games: np.ndarray, actions: np.ndarray, action_count: int) -> int:
        for row in range(len(games)):
            state, action = states[games[row]], actions[row]
            if not state.over and not is_allowed(state, action, action_count, rules):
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
        # In two passes, so that the unpredictable branches of moving never hold up the writing.
        for first in range(0, len(games), _GAMES_IN_CACHE):
            rows = range(first, min(first + _GAMES_IN_CACHE, len(games)))
            for row in rows:
                game = games[row]
                if not states[game].over:
                    play_or_forfeit(states[game], actions[row], masks.shape[1], rules)
                    if states[game].over:
                        done[game] = True
                        _settle(states[game], rewards[game], autoreset, rules)
            for row in rows:
                game = games[row]
                state = states[game]
                seats[game] = state.to_move
                _observe_into(state, observations[game], staging, observation)
                write_mask_for(state, state.to_move, masks[game], rules)
        finish_streaming()

    @compiled
    def random_actions(states: np.ndarray, streams: np.ndarray, actions: np.ndarray) -> None:
        for game in range(len(states)):
            state = states[game]
            if not state.over:
                streams[game], rank = next_below(streams[game], rules.count_actions(state))
                actions[game] = rules.nth_action(state, rank)

    @compiled
    def resample(states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        for game in range(len(states)):
            # Scrambled, or a resampling with the deal's own seed could repeat the deal's draws.
            states[game].stream = scramble(~seeds[game])
            rules.resample(states[game], seats[game])

    @compiled
    def replay(states: np.ndarray, actions: np.ndarray, action_count: int) -> int:
        """Fill each state after the first by one more action. Return the first that is refused, or -1."""
        for move, action in enumerate(actions):
            if states[move].over or not is_allowed(states[move], action, action_count, rules):
                return move
            states[move + 1] = states[move]
            rules.play(states[move + 1], action)
        return -1

    playing = (deal, try_action, first_illegal, step, random_actions, resample, replay)
    return SimpleNamespace(**{function.__name__: function for function in (*playing, observe_one, observe)})


@functools.cache
def bot_loops(bots: Bots) -> SimpleNamespace:
    """Compile `choose(bot, states, actions)`, which lets one of a game's `bots` act in many states."""
    compiled = compiled_for(bots)

    @compiled
    def choose(bot: int, states: np.ndarray, actions: np.ndarray) -> None:
        for game in range(len(states)):
            actions[game] = bots.choose(bot, states[game])

    return SimpleNamespace(choose=choose)
