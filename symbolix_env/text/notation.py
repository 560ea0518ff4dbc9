"""Actions in words: how each is written, and why one is illegal."""

import re

from ludix_core.state import State
from symbolix_env.board import CELL_NAMES, DIRECTION_NAMES, NEIGHBOUR, NOWHERE
from symbolix_env.engine import actions as a
from symbolix_env.engine import state as s
from symbolix_env.sizes import CELLS_ON
from symbolix_env.tiles import COLOUR_OF, COLOURS, JOKER, KIND_OF, NO_TILE, SCIENTIFIX, TILE_NAMES


def notation(state: State, action: int) -> str:
    """Return how `action` is written in `state`, whether or not it is legal there."""
    if action < a.FIRST_CELL:
        cell, direction = int(a.BIT_OF_ACTION[action]), int(a.SET_OF_ACTION[action])
        landing, jumps = _landing(state, cell, direction)
        if landing == NOWHERE:
            return f"{CELL_NAMES[cell]} to the {DIRECTION_NAMES[direction]}"
        return f"{CELL_NAMES[cell]}{'x' if jumps else '-'}{CELL_NAMES[landing]}"
    if action < a.FIRST_PAIR:
        picking = state["phase"] in (s.SWAP_FIRST, s.SWAP_SECOND, s.RETURN_CELL)
        return f"{'cell' if picking else 'reveal'} {CELL_NAMES[int(a.BIT_OF_ACTION[action])]}"
    if action < a.FIRST_CARD:
        first, second = sorted(_seat(state, offset) for offset in a.SEAT_PAIRS[action - a.FIRST_PAIR])
        return f"colours {first} {second}"
    if action < a.FIRST_TILE:
        return f"play {s.CARDS[action - a.FIRST_CARD]}"
    if action < a.FIRST_BLIND:
        return f"tile {TILE_NAMES[action - a.FIRST_TILE]}"
    return "pass" if action == a.PASS else f"blind {_seat(state, action - a.FIRST_BLIND)}"


def tidy(text: str) -> str:
    """Rewrite `text`, which is in lower case with single spaces, as `notation` would write it."""
    if move := re.fullmatch(r"([a-i]\d) ?([-x]) ?([a-i]\d)", text):
        return "".join(move.groups())
    if pair := re.fullmatch(r"colou?rs (\d) (\d)", text):
        return "colours " + " ".join(sorted(pair.groups()))
    return text


def _seat(state: State, offset: int) -> int:
    """Return the seat at `offset` from the mover. One beyond the table keeps its number."""
    return int((state["to_move"] + offset) % state["players"] if offset < state["players"] else offset)


def _landing(state: State, cell: int, direction: int) -> tuple[int, bool]:
    neighbour = int(NEIGHBOUR[cell, direction])
    if neighbour == NOWHERE or state["tiles"][neighbour] == NO_TILE:
        return neighbour, False
    return int(NEIGHBOUR[neighbour, direction]), True


def _is_on_board(state: State, cell: int) -> bool:
    return cell != NOWHERE and bool(CELLS_ON[state["board"]] >> cell & 1)


def why_illegal(state: State, action: int) -> str:
    """Say why `action` is illegal, using nothing that the mover cannot see."""
    phase = int(state["phase"])
    moving = phase in (s.TURN, s.MOVE)
    if action < a.FIRST_CELL and (moving or phase == s.USE_REVEALED):
        return _why_not_usable(state, int(a.BIT_OF_ACTION[action]), int(a.SET_OF_ACTION[action]))
    if a.FIRST_CELL <= action < a.FIRST_PAIR and moving:
        is_on_board = _is_on_board(state, int(a.BIT_OF_ACTION[action]))
        return "that cell holds no face-down tile" if is_on_board else "that cell is not on this board"
    if a.FIRST_CARD <= action < a.FIRST_TILE and moving:
        if not state["cards"][state["to_move"], action - a.FIRST_CARD]:
            return "the mover does not hold that card"
        return (
            "a card has been played this turn" if phase == s.MOVE else "the card could not be fully resolved"
        )
    if action == a.PASS and moving:
        return "the mover can still reveal or use a tile"
    return f"the mover has to {list(s.PHASES.values())[phase]}, and this is not among the choices"


def _why_not_usable(state: State, cell: int, direction: int) -> str:
    mover, tile, name = int(state["to_move"]), state["tiles"][cell], CELL_NAMES[cell]
    landing, jumps = _landing(state, cell, direction)
    if state["phase"] == s.USE_REVEALED and cell != state["selected"]:
        return f"the tile just revealed on {CELL_NAMES[int(state['selected'])]} must be used"
    if not _is_on_board(state, cell):
        return f"{name} is not on this board"
    if tile == NO_TILE:
        return f"{name} is empty"
    if state["face_down"] >> cell & 1 and (jumps or not state["grand_secret"]):
        return f"the tile on {name} is face down"
    if not _is_on_board(state, landing):
        return "the tile would leave the board"
    if int(state["capture_bans" if jumps else "step_bans"]) & ~(1 << mover):
        return f"another seat has banned {'captures' if jumps else 'steps'}"
    if not jumps:
        return "it would undo the previous turn's step"
    if KIND_OF[tile] != JOKER and COLOUR_OF[tile] != state["colours"][mover]:
        jokers = " and jokers" if state["special_tiles"] else ""
        return f"the mover jumps only with {COLOURS[state['colours'][mover]]} tiles{jokers}"
    if state["of_kind"][SCIENTIFIX] >> NEIGHBOUR[cell, direction] & 1:
        return "a face-up Scientifix cannot be jumped over"
    return f"{CELL_NAMES[landing]} is occupied"
