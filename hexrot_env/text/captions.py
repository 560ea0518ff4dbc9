"""Facts about a view that the text and the picture both state."""

from hexrot_env.options import HexRotOptions
from ludix_core.state import Position, describe_result


def orientation_of(view: Position) -> int:
    """Return the number of the piece's orientation in `view`."""
    return 6 * view["resting"] + view["heading"]


def status(view: Position) -> str:
    """Say in a sentence who is to do what, or how the game ended."""
    if view["result"] is not None:
        return ending(view)
    seat = view["to_move"]
    card, target = view["cards"][seat][0], view["targets"][seat]
    return f"Seat {seat} to make {card} move{'s' * (card > 1)}. It wins by ending with {target} in the slot."


def ending(view: Position) -> str:
    """Say how the game ended, and why."""
    result = view["result"]
    if result == "draw":
        return f"The game is drawn, since all {view['turns_played']:,} turns have been played."
    if "winner" not in result:
        return describe_result(result)
    winner = result["winner"]
    return f"Seat {winner} wins with its target, face {view['targets'][winner]}, in the slot."


def notes(view: Position, options: HexRotOptions) -> list[str]:
    """List short remarks on the cards and the clock."""
    shoe = view["shoe" if "shoe" in view else "shoe_unordered"]
    counts = ", ".join(f"{shoe.count(card)} × [{card}]" for card in range(1, options.max_card + 1))
    found = [f"turns played {view['turns_played']}/{options.turn_limit}", f"in the shoe {counts}"]
    if view.get("shoe"):
        found.append("next cards " + " ".join(map(str, shoe[:12])) + " …" * (len(shoe) > 12))
    return found
