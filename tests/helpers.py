"""What many tests share."""

import itertools
import re
from pathlib import Path

import numpy as np

import ludix
from symbolix_env.board import COORDINATES

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
NAME_AT = {place: name for name, place in COORDINATES.items()}

# Between them, these use every option.
SOME_OPTIONS = [
    ("symbolix", {}),
    ("symbolix", {"players": 3, "level": "normal", "secret_colours": True, "step_back": True}),
    ("symbolix", {"players": 4, "level": "advanced", "variant": "grand_secret", "cards_per_player": 2}),
    ("symbolix", {"players": 6, "level": "advanced", "variant": "grand_secret", "secret_colours": True}),
    ("symbolix", {"players": 5, "level": "advanced", "variant": "strategy", "special_tiles": False}),
    ("symbolix", {"special_tiles": True, "quiet_limit": 3}),
    ("symbolix", {"board": "small", "players": 3, "variant": "grand_secret", "secret_colours": True}),
    ("symbolix", {"board": "medium"}),
    ("hexrot", {}),
    ("hexrot", {"max_card": 3, "copies": 3, "shoe_passes": 10}),
    ("hexrot", {"max_card": 4, "visible_cards": 3, "separate_targets": True, "copies": 7, "shoe_passes": 1}),
]

# Seat 0 wins with e3xe5.
CAPTURE = {
    "game": "symbolix",
    "board": {"e3": "red-star", "e4": "?blue-moon", "a1": "?yellow-heart"},
    "colours": ["red", "blue"],
    "hands": [["green-circle", "green-square", "green-triangle", "green-diamond", "green-heart"], []],
    "cards": [[], []],
    "to_move": 0,
}


def every_option(name):
    """The whole product of the options, with a few values of those that count."""
    values = {
        "symbolix": {
            "players": range(2, 7),
            "level": ("basic", "normal", "advanced"),
            "variant": (None, "grand_secret", "strategy"),
            "special_tiles": (False, True),
            "cards_per_player": (1, 2),
            "secret_colours": (False, True),
            "step_back": (False, True),
            "quiet_limit": (4, 100),
            "board": ("full", "medium", "small"),
        },
        "hexrot": {
            "max_card": (2, 3, 4),
            "copies": (3, 7, 20),
            "visible_cards": (1, 2, 3),
            "separate_targets": (False, True),
            "shoe_passes": (1, 2, 10),
        },
    }[name]
    for chosen in itertools.product(*values.values()):
        options = dict(zip(values, chosen, strict=True))
        refused = options.get("secret_colours") and options["variant"] == "strategy"
        if seats := {"small": 3, "medium": 4}.get(options.get("board")):
            refused |= options["players"] > seats or options["level"] != "basic" or options["special_tiles"]
        if not refused and options.get("copies", 9) > 2 * options.get("visible_cards", 1):
            yield options


def is_over(env):
    return any(env.terminations.values())


def random_game(name, options, seed, **settings):
    """Yields the same environment at each moment of a random game, the last included."""
    env, random = ludix.make_env(name, **options, **settings), np.random.default_rng(seed)
    env.reset(seed=seed)
    yield env
    while not is_over(env):
        env.step(random.choice(env.last()[0]["action_mask"].nonzero()[0]))
        yield env


def play(env, *moves):
    for move in moves:
        env.step(env.legal_moves()[move])
    return env.position()


def seen_by(env, seat):
    observed = env.observe(f"player_{seat}")
    return observed["observation"].tobytes(), observed["action_mask"].tobytes()


def transformed(text, turns, mirrored):
    """`text`, with each cell of Symbolix that it names moved by a symmetry."""

    def moved(found):
        q, r = COORDINATES[found[0]][:: -1 if mirrored else 1]
        for _ in range(turns):
            q, r = -r, q + r
        return NAME_AT[q, r]

    return re.sub(r"[a-i][1-9]", moved, text)
