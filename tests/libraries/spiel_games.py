"""What the tests of OpenSpiel share."""

import itertools

import numpy as np
import pyspiel

IN_FULL = {
    "players": 4,
    "level": "advanced",
    "variant": "grand_secret",
    "secret_colours": True,
    "cards_per_player": 2,
}


def random_states(game, seed, most=None, position=None, holds_cards=False):
    """Each state of a game of random actions, which jumps whenever it can, so that secrets are many."""
    state, random = game.new_initial_state(position), np.random.default_rng(seed)
    for _ in itertools.islice(itertools.count(), most):
        yield state
        if state.is_terminal():
            return
        if state.is_chance_node():
            state = state.child(pyspiel.sample_action(state.chance_outcomes(), random.random())[0])
        else:
            jumps = [each for each in state.legal_actions() if state.action_to_string(each)[2] == "x"]
            cards = [
                each for each in state.legal_actions() if state.action_to_string(each).startswith("play")
            ]
            others = [each for each in state.legal_actions() if each not in cards]
            if holds_cards and cards:
                jumps = cards if len(state.history()) > 60 and random.random() < 0.3 else jumps or others
            state = state.child(random.choice(jumps or state.legal_actions()))
