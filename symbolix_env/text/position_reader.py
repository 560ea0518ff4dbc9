"""A user's position of Symbolix, checked and turned into a state. Compiled code trusts what passes."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ludix_core.checks import brief, for_each_seat, keyed, known_name, listed, whole_number
from ludix_core.state import NOBODY, Position, State, restore_result
from symbolix_env.board import CELL_NAMED, CELLS, NEIGHBOUR, NOWHERE
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import count_actions, update_legal
from symbolix_env.engine.dealing import clear
from symbolix_env.sizes import CELLS_ON, COLOURS_ON, SIZES
from symbolix_env.text.position import HIDDEN, move_name
from symbolix_env.tiles import (
    CHANGE_COPIES,
    CHANGE_TILE,
    COLOURS,
    HAND_TILES,
    TILE_NAMES,
)

_REQUIRED = ("game", "board", "colours", "hands", "cards", "to_move")
_DEFAULTS: Position = {
    "phase": "turn",
    "selected": None,
    "picked": None,
    "previous_step": None,
    "last_move": None,
    "quiet_turns": 0,
    "step_bans": [],
    "capture_bans": [],
    "played": [],
    "changes_captured": 0,
    "colour_known_to": None,
    "result": None,
}


def read_position(position: Position, state: State) -> None:
    """Fill a blank `state` from a user's `position`, refusing one that its options could not produce."""
    position = _DEFAULTS | keyed("the position", position, _REQUIRED, _DEFAULTS)
    clear(state)
    state["to_move"] = whole_number("to_move", position["to_move"], 0, state["players"] - 1)
    restore_result(state, position["result"])
    _read_tiles(position, state)
    _read_colours(position, state)
    _read_cards(position, state)
    _read_history(position, state)
    _read_phase(position, state)
    _check_result(state)
    update_legal(state)
    if not state["over"] and count_actions(state) == 0:
        raise ValueError(f"the mover has no legal action in the phase {position['phase']!r}")


def _tile(name: Any) -> tuple[int, bool]:
    """Return a tile, and whether it is marked as hidden."""
    hidden = isinstance(name, str) and name.strip().startswith(HIDDEN)
    if hidden and name.strip() == HIDDEN:
        raise ValueError('a position names every tile, as in "?red-star"; a bare "?" belongs to a view')
    return TILE_NAMES.index(known_name("tile", name.strip()[1:] if hidden else name, TILE_NAMES)), hidden


def _cell(name: Any, state: State) -> int:
    name = known_name("cell", name, CELL_NAMED)
    if not CELLS_ON[state["board"]] >> CELL_NAMED[name] & 1:
        raise ValueError(f"the cell {name} is not on {_board(state)}")
    return CELL_NAMED[name]


def _board(state: State) -> str:
    return f"the {list(SIZES)[state['board']]} board"


def _seats(what: str, seats: Any, state: State) -> int:
    players = int(state["players"])
    return sum(
        {
            1 << whole_number(f"a seat in {what}", seat, 0, players - 1)
            for seat in listed(what, seats, players)
        }
    )


def _read_tiles(position: Position, state: State) -> None:
    board = position["board"]
    if not isinstance(board, Mapping) or len(board) > CELLS:
        raise ValueError(f"board must map up to {CELLS} cells to tiles, not {brief(board)}")
    state["changes_captured"] = whole_number(
        "changes_captured", position["changes_captured"], 0, CHANGE_COPIES
    )
    copies = Counter({CHANGE_TILE: int(state["changes_captured"])})
    shown = 0
    for cell_name, name in board.items():
        cell, (tile, face_down) = _cell(cell_name, state), _tile(name)
        if state["occupied"] >> cell & 1:
            raise ValueError(f"the board gives the cell {brief(cell_name)} twice")
        if face_down and state["strategy"]:
            raise ValueError(f"{TILE_NAMES[tile]} is face down, but the strategy variant hides nothing")
        s.lay(state, cell, tile, not face_down)
        copies[tile] += 1
        shown |= (not face_down) << tile
    for seat, hand in enumerate(for_each_seat("hands", position["hands"], int(state["players"]))):
        for tile, secret in map(_tile, listed(f"seat {seat}'s hand", hand, HAND_TILES)):
            if tile >= HAND_TILES:
                raise ValueError(f"{TILE_NAMES[tile]} cannot be in a hand")
            if secret and not state["grand_secret"]:
                raise ValueError(f"{TILE_NAMES[tile]} is secret in a hand, which only grand_secret allows")
            state["hands"][seat] |= 1 << tile
            copies[tile] += 1
            shown |= (not secret) << tile
    state["shown"] = shown & ~(1 << CHANGE_TILE)
    special = bool(state["special_tiles"])
    for tile, found in copies.items():
        existing = CHANGE_COPIES * special if tile == CHANGE_TILE else s.tile_set(state) >> tile & 1
        if found and not existing:
            tiles = f"{'with' if special else 'without'} special tiles"
            game = f"on {_board(state)}" if state["board"] else tiles
            raise ValueError(f"{TILE_NAMES[tile]} is not in the game {game}")
        if found > existing:
            raise ValueError(f"there are {found} copies of {TILE_NAMES[tile]}, but the game has {existing}")


def _read_colours(position: Position, state: State) -> None:
    players = int(state["players"])
    names = [
        known_name("colour", name, COLOURS) for name in for_each_seat("colours", position["colours"], players)
    ]
    for seat, name in enumerate(names):
        if names.count(name) > 1:
            raise ValueError(f"the colour {name} is held twice")
        if COLOURS.index(name) >= COLOURS_ON[state["board"]]:
            raise ValueError(f"the colour {name} is not in the game on {_board(state)}")
        state["colours"][seat] = COLOURS.index(name)
    if position["colour_known_to"] is None:
        return
    for seat, seats in enumerate(for_each_seat("colour_known_to", position["colour_known_to"], players)):
        known_to = _seats("colour_known_to", seats, state)
        if state["colour_known_to"][seat] & ~known_to:
            who = "its holder" if state["secret_colours"] else "every seat, without secret_colours"
            raise ValueError(f"seat {seat}'s colour card must be known to {who}")
        state["colour_known_to"][seat] = known_to


def _read_cards(position: Position, state: State) -> None:
    players, dealt, deck = int(state["players"]), int(state["cards_dealt"]), s.CARD_COPIES * s.CARD_KINDS
    for seat, cards in enumerate(for_each_seat("cards", position["cards"], players)):
        for name in listed(f"seat {seat}'s cards", cards, deck):
            state["cards"][seat, s.CARDS.index(known_name("card", name, s.CARDS))] += 1
        if len(cards) > dealt:
            deal = f"cards_per_player is {dealt}" if dealt else "only the advanced level deals any"
            raise ValueError(f"seat {seat} holds {len(cards)} action card(s), but {deal}")
    for name in listed("played", position["played"], deck):
        state["played"][s.CARDS.index(known_name("card", name, s.CARDS))] += 1
    copies = state["cards"].sum(axis=0) + state["played"]
    if copies.max() > s.CARD_COPIES:
        raise ValueError(f"there are {copies.max()} {s.CARDS[copies.argmax()]} cards, but the deck has 2")
    if copies.sum() > players * dealt:
        raise ValueError(
            f"{copies.sum()} action cards are held or played, but the deal gives {players * dealt}"
        )
    for key, card in (("step_bans", s.BAN_STEPS), ("capture_bans", s.BAN_CAPTURES)):
        state[key] = seats = _seats(key, position[key], state)
        if seats.bit_count() > state["played"][card]:
            raise ValueError(f"{key} lists more seats than there are {s.CARDS[card]} cards in played")


def _read_history(position: Position, state: State) -> None:
    most = state["quiet_limit"] - (not state["over"])
    state["quiet_turns"] = whole_number("quiet_turns", position["quiet_turns"], 0, int(most))
    state["last_from"], state["last_to"] = _move("last_move", position["last_move"], state)
    origin, landing = _move("previous_step", position["previous_step"], state)
    if origin != NOWHERE and landing not in NEIGHBOUR[origin]:
        raise ValueError(
            f'previous_step must be a step, such as "e4-e5", not {brief(position["previous_step"])}'
        )
    if not state["step_back"]:
        state["step_from"], state["step_to"] = origin, landing


def _move(what: str, text: Any, state: State) -> tuple[int, int]:
    if text is None:
        return NOWHERE, NOWHERE
    squeezed = "".join(text[:40].lower().split()) if isinstance(text, str) else ""
    if names := re.findall(r"[a-i]\d", squeezed):
        origin, landing = _cell(names[0], state), _cell(names[-1], state)
        reach = [
            origin,
            *NEIGHBOUR[origin],
            *(NEIGHBOUR[n, d] for d, n in enumerate(NEIGHBOUR[origin]) if n >= 0),
        ]
        if landing in reach and str(move_name(origin, landing)).replace(" ", "") == squeezed:
            return origin, landing
    raise ValueError(f"{what} must be a reveal, a step or a jump in notation, not {brief(text)}")


def _read_phase(position: Position, state: State) -> None:
    name = known_name("phase", position["phase"], s.PHASES)
    state["phase"] = phase = list(s.PHASES).index(name)
    if phase in (s.COLOURS_BY_REVEAL, s.COLOURS_BY_CAPTURE):
        if not state["special_tiles"]:
            raise ValueError(f"the phase {name!r} follows a change tile, which needs special tiles")
    elif phase not in (s.TURN, s.USE_REVEALED) and not state["cards_dealt"]:
        raise ValueError(f"the phase {name!r} follows an action card, and only the advanced level deals any")
    revealing = phase in (s.USE_REVEALED, s.COLOURS_BY_REVEAL)
    needs = {
        "selected": revealing or phase == s.SWAP_SECOND,
        "picked": phase in (s.RETURN_CELL, s.EXCHANGE_SECOND),
    }
    for key, needed in needs.items():
        if needed == (position[key] is None):
            raise ValueError(f"the phase {name!r} {'needs a value for' if needed else 'has no'} {key!r}")
    if needs["selected"]:
        state["selected"] = cell = _cell(position["selected"], state)
        if not (state["occupied"] & ~(state["face_down"] * revealing)) >> cell & 1:
            raise ValueError(f"the selected cell must hold a {'face-up ' * revealing}tile")
    if needs["picked"]:
        state["picked"] = tile = _tile(position["picked"])[0]
        if not any((hand & state["shown"]) >> tile & 1 for hand in state["hands"]):
            raise ValueError(f"the picked tile {TILE_NAMES[tile]} must be in a hand, and not secret")
    if phase == s.SWAP_FIRST and int(state["occupied"]).bit_count() < 2:
        raise ValueError("a swap needs two tiles on the board")
    if phase == s.EXCHANGE_FIRST and (state["hands"] != 0).sum() < 2:
        raise ValueError("an exchange needs two hands with tiles")


def _check_result(state: State) -> None:
    winning = [seat for seat in range(state["players"]) if s.hand_wins(state, state["hands"][seat])]
    if state["winner"] == NOBODY and winning:
        raise ValueError(f"seat {winning[0]} has a winning hand, but the result does not record a win")
    if state["winner"] != NOBODY and state["winner"] not in winning:
        raise ValueError(f"the result gives seat {state['winner']} the win, but its hand does not win")
    if state["over"] and state["winner"] == state["offender"] and state["quiet_turns"] < state["quiet_limit"]:
        raise ValueError("the result is a draw, but quiet_turns has not reached quiet_limit")
