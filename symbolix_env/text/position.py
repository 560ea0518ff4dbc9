"""A state of Symbolix as plain JSON values, whole or as one seat sees it."""

from ludix_core.native.bits import members
from ludix_core.state import Position, State, result_of
from symbolix_env.board import AROUND, CELL_NAMED, CELL_NAMES, NOWHERE
from symbolix_env.engine import state as s
from symbolix_env.options import SymbolixOptions
from symbolix_env.tiles import COLOURS, NO_TILE, TILE_NAMES

HIDDEN = "?"


def write_position(state: State) -> Position:
    """Return all of `state` but its RNG state, as plain JSON values."""
    seats, shown, face_down = range(state["players"]), int(state["shown"]), int(state["face_down"])
    tiles = state["tiles"].tolist()
    return {
        "game": "symbolix",
        "board": {
            name: HIDDEN * (face_down >> cell & 1) + TILE_NAMES[tiles[cell]]
            for name, cell in CELL_NAMED.items()
            if tiles[cell] != NO_TILE
        },
        "colours": [COLOURS[state["colours"][seat]] for seat in seats],
        "hands": [
            sorted(HIDDEN * (~shown >> tile & 1) + TILE_NAMES[tile] for tile in members(state["hands"][seat]))
            for seat in seats
        ],
        "cards": [_card_names(state["cards"][seat]) for seat in seats],
        "to_move": int(state["to_move"]),
        "phase": list(s.PHASES)[state["phase"]],
        "selected": CELL_NAMES.get(int(state["selected"])),
        "picked": None if state["picked"] == NO_TILE else TILE_NAMES[state["picked"]],
        "previous_step": move_name(int(state["step_from"]), int(state["step_to"])),
        "last_move": move_name(int(state["last_from"]), int(state["last_to"])),
        "quiet_turns": int(state["quiet_turns"]),
        "step_bans": members(state["step_bans"]),
        "capture_bans": members(state["capture_bans"]),
        "played": _card_names(state["played"]),
        "changes_captured": int(state["changes_captured"]),
        "colour_known_to": [members(state["colour_known_to"][seat]) for seat in seats],
        "result": result_of(state),
    }


def move_name(origin: int, landing: int) -> str | None:
    """Write a step, a jump or a reveal from its two cells, or return None if there was none."""
    if origin == NOWHERE:
        return None
    if origin == landing:
        return f"reveal {CELL_NAMES[origin]}"
    return f"{CELL_NAMES[origin]}{'-' if AROUND[origin] >> landing & 1 else 'x'}{CELL_NAMES[landing]}"


def _card_names(copies: list[int]) -> list[str]:
    return sorted(name for name, held in zip(s.CARDS, copies, strict=True) for _ in range(held))


def conceal(position: Position, viewer: int | None, options: SymbolixOptions) -> Position:
    """Return `position` with a bare "?" for whatever `viewer` cannot know."""

    def blanked(tile: str) -> str:
        return HIDDEN if tile.startswith(HIDDEN) else tile

    def knows(known_to: list[int]) -> bool:
        # What every seat knows is public.
        return viewer in known_to or len(known_to) == options.players

    return position | {
        "board": {cell: blanked(tile) for cell, tile in position["board"].items()},
        "hands": [
            hand if seat == viewer else [blanked(tile) for tile in hand]
            for seat, hand in enumerate(position["hands"])
        ],
        "colours": [
            colour if knows(known_to) else HIDDEN
            for colour, known_to in zip(position["colours"], position["colour_known_to"], strict=True)
        ],
        "cards": [
            cards if seat == viewer or options.variant == "strategy" else [HIDDEN] * len(cards)
            for seat, cards in enumerate(position["cards"])
        ],
    }
