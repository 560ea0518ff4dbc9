"""Symbolix again, slowly, on positions and notation. It shares no code with the engine."""

import copy
import itertools

CELLS = {
    f"{row}{number}": (2 * number - length, y)
    for y, (row, length) in enumerate(zip("abcdefghi", (5, 6, 7, 8, 9, 8, 7, 6, 5), strict=True))
    for number in range(1, length + 1)
}
AT = {point: name for name, point in CELLS.items()}
LINES = {
    name: [
        (AT[x + dx, y + dy], AT.get((x + 2 * dx, y + 2 * dy)))
        for dx, dy in ((2, 0), (-2, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))
        if (x + dx, y + dy) in AT
    ]
    for name, (x, y) in CELLS.items()
}
JOKERS = ("zorg", "zorga")
FIRST_CHOICE = {
    "change_colour": "colours_by_card",
    "swap_tiles": "swap_first",
    "return_tile": "return_tile",
    "exchange_tiles": "exchange_first",
}


def within(steps):
    cells = {"e5"}
    for _ in range(steps):
        cells |= {near for cell in cells for near, _ in LINES[cell]}
    return cells


# The cells of each board, and the shapes or colours that win on it.
BOARDS = {"small": (within(2), 3), "medium": (within(3), 4), "full": (within(4), 6)}


def progress(hand):
    """The different shapes and the different colours of some named tiles."""
    tiles = [name.split("-") for name in hand if name not in JOKERS]
    return [len({tile[part] for tile in tiles}) + len(hand) - len(tiles) for part in (1, 0)]


def wins(hand, needed):
    names = [tile.lstrip("?") for tile in hand]
    tiles = [name.split("-") for name in names if name not in JOKERS]
    return any(len({tile[part] for tile in tiles}) + len(names) - len(tiles) >= needed for part in (0, 1))


class PlainGame:
    def __init__(self, options, position):
        self.options, self.seats = options, range(options.players)
        self.cells, self.needed = BOARDS[options.board]
        self.__dict__.update(copy.deepcopy(position))

    def holder(self, tile):
        return next(seat for seat in self.seats if {tile, "?" + tile} & set(self.hands[seat]))

    def uses(self, cell):
        tile, others = self.board[cell], set(self.seats) - {self.to_move}
        may_step = (tile[0] != "?" or self.options.variant == "grand_secret") and not others & {
            *self.step_bans
        }
        is_jumper = tile in JOKERS or tile.startswith(self.colours[self.to_move] + "-")
        may_jump = is_jumper and not others & {*self.capture_bans}
        for near, far in LINES[cell]:
            victim = self.board.get(near)
            if not victim and near in self.cells and may_step and self.previous_step != f"{near}-{cell}":
                yield f"{cell}-{near}"
            is_protected = victim and victim[0] != "?" and victim.endswith("scientifix")
            if victim and may_jump and far in self.cells and far not in self.board and not is_protected:
                yield f"{cell}x{far}"

    def legal(self):
        if self.phase in ("turn", "move"):
            moves = {use for cell in self.board for use in self.uses(cell)}
            moves |= {f"reveal {cell}" for cell, tile in self.board.items() if tile[0] == "?"}
            hands = sum(map(bool, self.hands))
            can = {"swap_tiles": len(self.board) > 1, "return_tile": hands > 0, "exchange_tiles": hands > 1}
            cards = self.cards[self.to_move] if self.phase == "turn" else []
            return (moves or {"pass"}) | {f"play {card}" for card in cards if can.get(card, True)}
        if self.phase == "use_revealed":
            return set(self.uses(self.selected))
        if self.phase.startswith("colours"):
            return {f"colours {one} {other}" for one, other in itertools.combinations(self.seats, 2)}
        if self.phase.startswith("swap"):
            return {f"cell {cell}" for cell in self.board if cell != self.selected}
        if self.phase == "return_cell":
            return {f"cell {cell}" for cell in CELLS if cell not in self.board}
        return {
            f"blind {seat}" if tile[0] == "?" and seat != self.to_move else f"tile {tile.lstrip('?')}"
            for seat in self.seats
            for tile in self.hands[seat]
            if not self.picked or seat != self.holder(self.picked)
        }

    def play(self, move):
        """A blind draw is played as the tile that it drew."""
        verb, *words = move.split()
        if verb in ("reveal", "colours", "play", "cell", "tile"):
            getattr(self, f"on_{verb}")(*words)
        elif verb == "pass":
            self.end_turn()
        elif move[2] == "x":
            self.jump(move[:2], move[3:])
        else:
            self.board[move[3:]] = self.board.pop(move[:2])
            self.end_turn(quiet=self.phase != "use_revealed", step=move)
        if self.phase == "use_revealed" and not self.legal():
            self.end_turn(quiet=False)

    def on_reveal(self, cell):
        self.board[cell], self.selected, self.quiet_turns = self.board[cell][1:], cell, 0
        self.phase = "colours_by_reveal" if self.board[cell] == "change" else "use_revealed"

    def jump(self, cell, landing):
        over = next(near for near, far in LINES[cell] if far == landing)
        self.board[landing] = self.board.pop(cell)
        if self.board[landing] not in JOKERS:
            self.colour_known_to[self.to_move] = list(self.seats)
        victim, self.quiet_turns, self.selected = self.board.pop(over), 0, None
        if victim.endswith("change"):
            self.phase, self.changes_captured = "colours_by_capture", self.changes_captured + 1
            return
        if victim.endswith("scientifix"):
            self.board[over] = victim[1:]
        else:
            secretly = self.options.variant == "grand_secret"
            self.hands[self.to_move].append(victim if secretly else victim.lstrip("?"))
        self.phase = "turn"
        if not self.somebody_wins():
            self.end_turn(quiet=False)

    def on_colours(self, *seats):
        one, other = map(int, seats)
        for cards in (self.colours, self.colour_known_to):
            cards[one], cards[other] = cards[other], cards[one]
        for seat in (one, other):
            self.colour_known_to[seat] = sorted({*self.colour_known_to[seat], seat})
        if self.phase == "colours_by_capture":
            self.end_turn(quiet=False)
        else:
            self.phase = "move" if self.phase == "colours_by_card" else "use_revealed"

    def on_play(self, card):
        self.cards[self.to_move].remove(card)
        self.played = sorted([*self.played, card])
        self.phase = FIRST_CHOICE.get(card, "move")
        if card.startswith("ban"):
            bans = self.step_bans if card == "ban_steps" else self.capture_bans
            bans[:] = sorted([*bans, self.to_move])

    def on_cell(self, cell):
        if self.phase == "swap_first":
            self.phase, self.selected = "swap_second", cell
            return
        if self.phase == "swap_second":
            self.board[cell], self.board[self.selected] = self.board[self.selected], self.board[cell]
        else:
            self.hands[self.holder(self.picked)].remove(self.picked)
            self.board[cell] = self.picked
        self.phase, self.selected, self.picked = "move", None, None

    def on_tile(self, tile):
        hand = self.hands[self.holder(tile)]
        hand[:] = [tile if held == "?" + tile else held for held in hand]
        if self.phase != "exchange_second":
            self.phase, self.picked = (
                "return_cell" if self.phase == "return_tile" else "exchange_second",
                tile,
            )
            return
        first_hand = self.hands[self.holder(self.picked)]
        first_hand[first_hand.index(self.picked)], hand[hand.index(tile)] = tile, self.picked
        self.picked = None
        self.phase = "turn" if self.somebody_wins() else "move"

    def somebody_wins(self):
        order = [*self.seats[self.to_move :], *self.seats[: self.to_move]]
        self.result = next(({"winner": seat} for seat in order if wins(self.hands[seat], self.needed)), None)
        return self.result

    def end_turn(self, quiet=True, step=None):
        self.phase, self.selected, self.to_move = "turn", None, (self.to_move + 1) % len(self.seats)
        self.previous_step = None if self.options.step_back else step
        for bans in (self.step_bans, self.capture_bans):
            bans[:] = [seat for seat in bans if seat != self.to_move]
        self.quiet_turns = self.quiet_turns + 1 if quiet else 0
        if self.quiet_turns == self.options.quiet_limit:
            self.result = "draw"
