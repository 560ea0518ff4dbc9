"""The compiled rules beside a plain implementation, move for move."""

import os
import random
import re

import symbolix_env
from helpers import every_option, is_over
from symbolix.plain_rules import PlainGame

GAMES = int(os.environ.get("PLAIN_GAMES", 150))


def secrets(position, seat):
    return {tile[1:] for tile in position["hands"][seat] if tile[0] == "?"}


def a_lively_move(moves, chance):
    """Most cards come late, when there are hands to act on. An early ban on steps can force a pass."""
    weights = [
        20 if re.match("..x|blind|play ban_steps", move) else 0.5 if "play" in move else 1 for move in moves
    ]
    return chance.choices(moves, weights)[0]


def test_they_agree_on_every_legal_move_and_every_position():
    chance, phases, verbs = random.Random(0), set(), set()
    mixes = list(every_option("symbolix"))
    mixes += [mix for mix in mixes if mix["level"] == "advanced" and mix["quiet_limit"] > 4] * 20
    smaller = [mix for mix in mixes if mix["board"] != "full" and mix["quiet_limit"] > 4]
    mixes = [mix for mix in mixes if mix["board"] == "full"]
    for seed in range(GAMES + GAMES // 2):
        env = symbolix_env.env(**chance.choice(mixes if seed < GAMES else smaller))
        env.reset(seed=seed)
        position = env.position()
        plain = PlainGame(env.game.options, position)
        while not is_over(env):
            moves = env.legal_moves()
            assert set(moves) == plain.legal(), position
            move = a_lively_move(sorted(moves), chance)
            phases.add(position["phase"]), verbs.add(move.split()[0])
            env.step(moves[move])
            before, position = position, env.position()
            if move.startswith("blind"):
                [drawn] = secrets(before, int(move[-1])) - secrets(position, int(move[-1]))
                move = f"tile {drawn}"
            plain.play(move)
            plain.hands, plain.last_move = [sorted(hand) for hand in plain.hands], position["last_move"]
            assert {key: getattr(plain, key) for key in position} == position, (before, move)
    assert len(phases) == 12 and {"blind", "pass"} <= verbs
