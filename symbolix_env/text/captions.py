"""Facts about a view that the text and the picture both state."""

from ludix_core.state import Position, describe_result
from symbolix_env.engine.state import PHASES
from symbolix_env.options import SymbolixOptions
from symbolix_env.text.position import HIDDEN
from symbolix_env.tiles import TILE_NAMES, progress

IN_WORDS = {3: "three", 4: "four", 6: "six"}  # the hands that win


def hand_progress(hand: list[str]) -> tuple[int, int]:
    """Count the different shapes and colours among the tiles of `hand` that the view names."""
    return progress(sum(1 << TILE_NAMES.index(tile.lstrip(HIDDEN)) for tile in hand if tile != HIDDEN))


def bans_of(view: Position, seat: int) -> list[str]:
    """List in words the bans that `seat` has running."""
    return [f"bans {what}s" for what in ("step", "capture") if seat in view[f"{what}_bans"]]


def task(view: Position) -> str:
    """Say what the seat to act has to do. Only the legal moves tell what a turn's choices are."""
    subject = view["selected"] or view["picked"]
    words = "move" if view["phase"] in ("turn", "move") else PHASES[view["phase"]]
    return words + (f" ({subject})" if subject else "")


def status(view: Position, options: SymbolixOptions) -> str:
    """Say in a sentence who is to do what, or how the game ended."""
    return f"Seat {view['to_move']} to {task(view)}." if view["result"] is None else ending(view, options)


def ending(view: Position, options: SymbolixOptions) -> str:
    """Say how the game ended and why, as far as the view can tell."""
    result, to_win = view["result"], options.size.to_win
    if result == "draw":
        turns = view["quiet_turns"]
        return f"The game is drawn after {turns:,} turn{'s' * (turns > 1)} with no reveal or capture."
    if "winner" not in result:
        return describe_result(result)
    hand = view["hands"][result["winner"]]
    shown = [tile for tile in hand if not tile.startswith(HIDDEN)]
    secrets = len(hand) - len(shown) if max(hand_progress(shown)) < to_win else 0
    unseen = hand.count(HIDDEN) if secrets else 0
    reached = zip(("shapes", "colours"), hand_progress(hand), strict=True)
    causes = [f"{IN_WORDS[to_win]} {what}" for what, number in reached if number + unseen >= to_win]
    counting = f", counting its {f'{secrets} secret tiles' if secrets > 1 else 'secret tile'}" * (secrets > 0)
    return f"Seat {result['winner']} wins with {(' or ' if unseen else ' and ').join(causes)}{counting}."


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
