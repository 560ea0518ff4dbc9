"""Facts about a view that the text and the picture both state."""

from ludix_core.state import Position, describe_result
from symbolix_env.engine.state import PHASES
from symbolix_env.options import SymbolixOptions
from symbolix_env.text.position import HIDDEN
from symbolix_env.tiles import TILE_NAMES, progress


def hand_progress(hand: list[str]) -> tuple[int, int]:
    """Count the different shapes and colours among the tiles of `hand` that the view names."""
    return progress(sum(1 << TILE_NAMES.index(tile.lstrip(HIDDEN)) for tile in hand if tile != HIDDEN))


def bans_of(view: Position, seat: int) -> list[str]:
    """List in words the bans that `seat` has running."""
    return [f"bans {what}s" for what in ("step", "capture") if seat in view[f"{what}_bans"]]


def task(view: Position) -> str:
    """Say what the seat to act has to do."""
    has_no_card = view["phase"] == "turn" and not view["cards"][view["to_move"]]
    subject = view["selected"] or view["picked"]
    return PHASES["move" if has_no_card else view["phase"]] + (f" ({subject})" if subject else "")


def status(view: Position) -> str:
    """Say in a sentence who is to do what, or how the game ended."""
    if view["result"] is not None:
        return describe_result(view["result"])
    return f"Seat {view['to_move']} to {task(view)}."


def last_move(view: Position) -> str:
    """Return the last step, jump or reveal, or an empty string if a card has been played since."""
    is_latest = view["phase"] in ("turn", "use_revealed", "colours_by_reveal", "colours_by_capture")
    return (view["last_move"] or "") if is_latest else ""


def notes(view: Position, options: SymbolixOptions) -> list[str]:
    """List short remarks on the last move, the step that may not be undone, and the clock."""
    found = [f"last move {view['last_move']}"] if view["last_move"] else []
    if view["previous_step"] and view["result"] is None:
        found.append("no step back {1}-{0}".format(*view["previous_step"].split("-")))
    return [*found, f"quiet turns {view['quiet_turns']}/{options.quiet_limit}"]
