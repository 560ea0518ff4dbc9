"""Counting the ways to deal secret tiles into hands, when it is known which hands win.

There are far too many to list. So each hand becomes a layered automaton, which is offered the tiles one by
one, and whose states are all that matters of those that it took. The automata are then run side by side.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from ludix_core.compiling import compiled
from ludix_core.native.bits import count, has, members
from symbolix_env.sizes import TO_WIN_ON
from symbolix_env.tiles import HAND_TILES, KIND_OF, colours_in, progress, shapes_in

MOST_STATES = 500_000  # of the automata together, in one layer


class Automaton(NamedTuple):
    """For each tile, two matrices of 0 and 1 from the states before it to those after: left, and taken."""

    layers: list[np.ndarray]
    can_fit: bool


class Hand(NamedTuple):
    """So many `secrets`, which win beside each set of tiles in `winning`, and none in `not_winning`."""

    secrets: int
    not_winning: tuple[int, ...]
    winning: tuple[int, ...] = ()


class SecretHands:
    """The deals of the set of tiles `pool` into `hands` that fit what is known, on one `board`."""

    def __init__(self, pool: int, hands: tuple[Hand, ...], board: int) -> None:
        self.pool, self.hands, self.to_win = pool, hands, int(TO_WIN_ON[board])
        # Shape by shape, so that a hand's state need not say which of the earlier shapes it has.
        self.tiles = tuple(sorted(members(pool), key=lambda tile: -KIND_OF[tile]))
        self.bound = [seat for seat, hand in enumerate(hands) if self._rules_out_tiles(hand)]

    def _rules_out_tiles(self, hand: Hand) -> bool:
        nearest = max(max(progress(known)) for known in hand.not_winning)
        return bool(hand.winning) or nearest + hand.secrets >= self.to_win

    @functools.cached_property
    def _automata(self) -> list[Automaton]:
        automata = [_automaton(self.tiles, self.hands[seat], self.to_win) for seat in self.bound]
        for layers in zip(*(each.layers for each in automata), strict=True):
            if math.prod(layer.shape[1] for layer in layers) > MOST_STATES:
                raise ValueError(
                    f"{len(automata)} seats hold so many secret tiles that exact probabilities are out of "
                    "reach: count outcomes from resample and step instead"
                )
        return automata

    @functools.cached_property
    def _ways(self) -> list[np.ndarray]:
        """Before each tile and after the last, the ways to finish from each joint state of the automata."""
        ways = [np.full((1,) * len(self.bound), float(all(each.can_fit for each in self._automata)))]
        for index in reversed(range(len(self.tiles))):
            ways.append(
                np.sum([self._moved(ways[-1], index, each, backward=True) for each in self._takers], 0)
            )
        return ways[::-1]

    @property
    def _takers(self) -> list[int]:
        return [*self.bound, -1]

    def _moved(self, ways: np.ndarray, index: int, taker: int, backward: bool = False) -> np.ndarray:
        """Carry `ways` across the layer at `index`, whose tile goes to the seat `taker`, or -1 for none."""
        for seat, automaton in zip(self.bound, self._automata, strict=True):
            ways = np.tensordot(ways, automaton.layers[index][int(seat == taker)], (0, int(backward)))
        return ways

    @property
    def probability(self) -> float:
        """The probability that a uniform deal fits."""
        sizes = [self.hands[seat].secrets for seat in self.bound]
        deals = math.perm(len(self.tiles), sum(sizes)) / math.prod(map(math.factorial, sizes))
        return float(self._ways[0].sum()) / deals

    @functools.cached_property
    def shares(self) -> np.ndarray:
        """For each hand, and last for none, the probability that it has each tile, in a deal that fits."""
        shares, reached = np.zeros((len(self.hands) + 1, HAND_TILES)), np.ones((1,) * len(self.bound))
        for index, tile in enumerate(self.tiles):
            moved = [self._moved(reached, index, taker) for taker in self._takers]
            shares[self._takers, tile] = [np.vdot(each, self._ways[index + 1]) for each in moved]
            reached = np.sum(moved, 0)
        shares /= self._ways[0].sum()
        # The other hands take alike from what those leave.
        free = {seat: hand.secrets for seat, hand in enumerate(self.hands) if seat not in self.bound}
        undealt, left = len(self.tiles) - sum(hand.secrets for hand in self.hands), shares[-1].copy()
        for seat, taken in (free | {-1: undealt}).items():
            shares[seat] = left * taken / max(1, undealt + sum(free.values()))
        return shares

    def example(self) -> list[int]:
        """Return each hand's secret tiles in one deal that fits."""
        secrets, reached = dict.fromkeys(self._takers, 0), np.ones((1,) * len(self.bound))
        for index, tile in enumerate(self.tiles):
            for taker in self._takers:
                if np.vdot(moved := self._moved(reached, index, taker), self._ways[index + 1]):
                    break
            secrets[taker], reached = secrets[taker] | 1 << tile, moved
        filled = self.filled(without=self.pool & ~secrets[-1], skipping=self.bound)
        return [secrets.get(seat, tiles) for seat, tiles in enumerate(filled)]

    def filled(self, without: int = 0, skipping: list[int] | None = None) -> list[int]:
        """Return each hand's secret tiles in one deal, which need not fit, of the pool `without` some."""
        tiles, hands = members(self.pool & ~without), enumerate(self.hands)
        sizes = [0 if seat in (skipping or ()) else hand.secrets for seat, hand in hands]
        return [sum(1 << tiles.pop() for _ in range(size)) for size in sizes]


@functools.lru_cache(maxsize=64)
def _automaton(tiles: tuple[int, ...], hand: Hand, to_win: int) -> Automaton:
    """Build the smallest automaton for `hand`, which is offered `tiles` in their order."""
    known, held, successors = np.array(hand.not_winning + hand.winning), np.zeros(1, np.int64), []
    for tile in tiles:
        options = np.concatenate([held, held | 1 << tile])
        _summarise(options, known, hand.secrets, tile, summaries := np.empty_like(options))
        _, examples, states = np.unique(summaries, return_index=True, return_inverse=True)
        successors.append(states.reshape(2, -1))
        held = options[examples]
    wanted = [False] * len(hand.not_winning) + [True] * len(hand.winning)
    fits = [
        secrets.bit_count() == hand.secrets
        and [max(progress(secrets | each)) >= to_win for each in known.tolist()] == wanted
        for secrets in held.tolist()
    ]
    # Backward, merging the states that have the same future. Those that have none become -1, and go.
    merged, width, layers = np.where(fits, 0, -1), 1, []
    for states in reversed(successors):
        futures, is_alive = merged[states], (merged[states] >= 0).any(axis=0)
        alive = futures[:, is_alive]
        _, examples, numbers = np.unique(alive[0] * (width + 1) + alive[1], True, True)
        layers.append((alive[:, examples, None] == np.arange(width)).astype(np.float64))
        merged, width = np.full(states.shape[1], -1), len(examples)
        merged[is_alive] = numbers
    return Automaton(layers[::-1], any(fits))


@compiled
def _summarise(options: np.ndarray, known: np.ndarray, most: int, tile: int, out: np.ndarray) -> None:
    """Number each set of secret tiles by all that matters of it, once `tile` has been offered."""
    for index, secrets in enumerate(options):
        out[index] = count(secrets)
        for tiles in known:
            hand = tiles | secrets
            (shapes, colours), colour_set = progress(hand), colours_in(hand) % 509  # unique, in nine bits
            has_shape = has(shapes_in(hand), KIND_OF[tile])
            out[index] = out[index] << 20 | colour_set << 10 | shapes << 5 | colours << 1 | has_shape
        if count(secrets) > most:
            out[index] = -1
