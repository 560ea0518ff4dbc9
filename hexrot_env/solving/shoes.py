"""HexRot with the shoe as counts, for exact calculation: one visible card and a shared target.

A *layer* is every position with some number of turns left and of cards in the shoe. Each turn leads
from a layer to exactly one other, so layers form chains that end at the turn limit.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hexrot_env.engine.rules import CAN_WIN
from hexrot_env.options import HexRotOptions
from hexrot_env.piece import FACES, LEGAL, PLACE_AFTER, PLACES, SLOT_PLACE
from ludix_core.compiling import compiled

# REACHES[place, card - 1, place]: whether a legal sequence takes the target there.
REACHES = np.zeros((PLACES, LEGAL.shape[1] - 1, PLACES), bool)
_place, _card, _action = np.nonzero(LEGAL.repeat(FACES, axis=0))
REACHES[_place, _card - 1, PLACE_AFTER[_place, _action]] = True


class Layer(NamedTuple):
    """All the positions with this many turns left and this many cards in the shoe."""

    turns_left: int
    shoe_size: int


class Shoes:
    """Every shoe that the options allow, and the steps of backward induction over them.

    Cards count from 0 here. Tables of *positions* are indexed [place, card, other seat's card, shoe], and
    tables of *landings*, where the mover has moved and is yet to draw, [place, other seat's card, shoe].
    """

    def __init__(self, options: HexRotOptions) -> None:
        self.options, self.numbers = options, options.max_card
        self.deck_size = self.numbers * options.copies
        shape = (options.copies + 1,) * self.numbers
        every = np.indices(shape).reshape(self.numbers, -1).T
        self.of_size = [every[every.sum(axis=1) == size] for size in range(self.deck_size + 1)]
        self._index = np.zeros(shape, np.int64)
        for shoes in self.of_size:
            self._index[tuple(shoes.T)] = range(len(shoes))

    def index(self, counts: np.ndarray) -> np.ndarray:
        """Return the index of each row of `counts`, among the shoes of its size."""
        return self._index[tuple(counts.T)]

    def chain(self, layer: Layer) -> Iterator[Layer]:
        """Yield `layer` and those that follow it."""
        size = layer.shoe_size
        for turns_left in range(layer.turns_left, 0, -1):
            yield Layer(turns_left, size)
            size = size - 1 if size else self.deck_size - 2

    def landings(self, layer: Layer, next_positions: np.ndarray | None) -> np.ndarray:
        """Work out the mover's landings from the other seat's positions in the next layer, if any."""
        shoes = self.of_size[layer.shoe_size]
        values = np.zeros((PLACES, self.numbers, len(shoes)))
        one_card = np.eye(self.numbers, dtype=np.int64)
        values[SLOT_PLACE] = 1
        if next_positions is None:
            return values
        for other in range(self.numbers):
            # An empty shoe is refilled with every card but the other seat's.
            source = shoes if layer.shoe_size else self.options.copies - one_card[[other]]
            for drawn in range(self.numbers):
                chance, rest = source[:, drawn] / source.sum(axis=1), np.maximum(source - one_card[drawn], 0)
                rest_index = self.index(rest) * (chance > 0)
                values[:, other] -= chance * next_positions[:, other, drawn].take(rest_index, axis=1)
        values[SLOT_PLACE] = 1
        return values

    def best(self, landings: np.ndarray, guide: np.ndarray | None = None) -> np.ndarray:
        """Work out the positions' values when the mover takes the best landing, or the best by `guide`."""
        flat = landings.reshape(PLACES, -1)
        values = np.empty((PLACES, self.numbers, flat.shape[1]))
        _take_best(
            flat, flat if guide is None else guide.reshape(PLACES, -1), np.empty(flat.shape[1]), values
        )
        return values.reshape(PLACES, self.numbers, *landings.shape[1:])

    def deals(self) -> dict[Layer, dict[tuple[int, int, int, int], float]]:
        """Return the chance of every first position, by its layer and its index in a table of positions."""
        deals: dict[Layer, dict[tuple[int, int, int, int], float]] = defaultdict(lambda: defaultdict(float))
        for place in set(range(PLACES)) - {SLOT_PLACE}:
            # Half of all orientations show a pentagon in the slot; in the others, one face is ruled out.
            place_chance = 0.5 / (FACES if place >= FACES else FACES - 1)
            full = (self.options.copies,) * self.numbers
            open_deals = {(other, shoe): place_chance * chance for other, shoe, chance in _draws(full)}
            while open_deals:
                replaced: dict[tuple[int, tuple[int, ...]], float] = defaultdict(float)
                for (other, before), reached in open_deals.items():
                    for card, shoe, chance in _draws(before):
                        if CAN_WIN[place, card + 1]:
                            replaced[other, shoe] += reached * chance
                        else:
                            layer = Layer(self.options.turn_limit, sum(shoe))
                            deals[layer][place, card, other, int(self._index[shoe])] += reached * chance
                open_deals = replaced
        return deals


def _draws(shoe: tuple[int, ...]) -> Iterator[tuple[int, tuple[int, ...], float]]:
    """Yield each card that can be drawn, the shoe that it leaves, and its chance."""
    for card, copies in enumerate(shoe):
        if copies:
            yield card, (*shoe[:card], copies - 1, *shoe[card + 1 :]), copies / sum(shoe)


@compiled
def _take_best(landings: np.ndarray, guide: np.ndarray, best: np.ndarray, values: np.ndarray) -> None:
    for place in range(PLACES):
        for card in range(values.shape[1]):
            best[:] = -np.inf
            taken = values[place, card]
            for landing in range(PLACES):
                if REACHES[place, card, landing]:
                    offered, judged = landings[landing], guide[landing]
                    for index in range(len(best)):
                        better = judged[index] > best[index]
                        taken[index] = offered[index] if better else taken[index]
                        best[index] = judged[index] if better else best[index]
