"""Random games under every option, with the invariants checked after each step.

`python tests/soak.py` plays ten million steps of each game; the test suite plays fewer.
"""

import os

os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

import numpy as np

import ludix
from helpers import every_option
from ludix_core import Batch
from symbolix.plain_rules import BOARDS
from symbolix_env.board import CELL_NAMED


def bits(words, width):
    return np.unpackbits(np.ascontiguousarray(words)[..., None].view(np.uint8), axis=-1, bitorder="little")[
        ..., :width
    ]


def check_symbolix(states, options):
    tiles, games = states["tiles"], np.arange(len(states))
    hands = bits(states["hands"], 56)
    copies = np.bincount((games[:, None] * 64 + tiles % 64).ravel(), minlength=64 * len(states)).reshape(
        -1, 64
    )
    copies[:, :56] += hands.sum(axis=1, dtype=np.int64)
    copies[:, 62] += states["changes_captured"]
    special = options.has_special_tiles
    colours, shapes = {"small": (3, 5), "medium": (4, 8), "full": (6, 9 - special)}[options.board]
    cells, needed = BOARDS[options.board]
    symbolix = [colour < colours and shape < shapes for colour in range(6) for shape in range(9)]
    box = [*symbolix, special, special, *(colour < colours for colour in range(6)), 4 * special]
    assert (copies[:, :63] == box).all(), "tiles are not conserved"

    assert (bits(states["occupied"], 61) == (tiles >= 0)).all()
    assert not (states["occupied"] & ~sum(1 << CELL_NAMED[name] for name in cells)).any()
    face_up = states["occupied"] & ~states["face_down"]
    assert (states["of_kind"].sum(axis=1) == face_up).all() and (
        states["of_colour"].sum(axis=1) == face_up
    ).all()

    cards = states["cards"].sum(axis=1) + states["played"]
    assert (cards.sum(axis=1) == options.players * options.cards_dealt).all() and cards.max() <= 2
    assert states["cards"].min() >= 0
    assert (np.diff(np.sort(states["colours"][:, : options.players]), axis=1) > 0).all()
    assert states["colours"].max() < colours

    grid = hands[..., :54].reshape(len(states), -1, 6, 9)
    reached = np.maximum(grid.any(axis=2).sum(axis=2), grid.any(axis=3).sum(axis=2)) + hands[..., 54:].sum(
        axis=2
    )
    assert ((reached >= needed).any(axis=1) == (states["winner"] >= 0)).all(), "a win was missed or made up"
    assert (reached[games, states["winner"]] >= needed)[states["winner"] >= 0].all()
    assert (states["quiet_turns"] < options.quiet_limit)[~states["over"]].all()


def check_hexrot(states, options):
    in_shoe = np.arange(states["shoe"].shape[1]) < states["shoe_size"][:, None]
    for card in range(1, options.max_card + 1):
        shoe = ((states["shoe"] == card) & in_shoe).sum(axis=1)
        assert (shoe == states["in_shoe"][:, card]).all()
        assert (
            shoe + states["used"][:, card] + (states["rows"] == card).sum(axis=(1, 2)) == options.copies
        ).all()
    assert (states["rows"][:, :, : options.visible_cards] > 0).all()
    assert (states["to_move"] == states["turns_played"] % 2).all()
    assert (states["turns_played"] < options.turn_limit)[~states["over"]].all()


def play_checked(name, options, games, seed):
    """Plays each game to its end. Gives the number of steps."""
    game, steps = ludix.make_game(name, **options), 0
    batch, check = (
        Batch(game, games, seed, autoreset=False),
        {"symbolix": check_symbolix, "hexrot": check_hexrot}[name],
    )
    for _ in range(20_000):
        playing = np.flatnonzero(~batch.finished)
        if not len(playing):
            return steps
        assert batch.masks[playing].any(axis=1).all(), "the seat to act has no legal action"
        rewards, done = batch.step(batch.random_actions())
        assert np.abs(rewards.sum(axis=1)).max() < 1e-6 and not rewards[~done].any()
        assert (batch.observations[playing] <= game.layout.highest).all()
        check(batch.snapshot(playing), game.options)
        steps += len(playing)
    raise AssertionError(f"a game did not end under {options}")


if __name__ == "__main__":
    for name, games in (("symbolix", 48), ("hexrot", 2048)):
        steps, seed, mixes = 0, 0, list(every_option(name))
        while steps < 10_000_000 or seed < len(mixes):
            steps += play_checked(name, mixes[seed % len(mixes)], games, seed)
            seed += 1
        print(f"{name}: {steps:,} steps in {seed * games:,} games under {len(mixes):,} mixes of options")
