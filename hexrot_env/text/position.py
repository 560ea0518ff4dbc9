"""A state of HexRot as plain JSON values, and back."""

from collections import Counter
from typing import Any

from hexrot_env.piece import FACES, IN_SLOT
from ludix_core.checks import for_each_seat, keyed, listed, whole_number
from ludix_core.state import NOBODY, Position, State, restore_result, result_of

_REQUIRED = ("game", "resting", "heading", "targets", "cards", "shoe", "used", "turns_played", "to_move")


def write_position(state: State) -> Position:
    """Return all of `state` but its RNG state, as plain JSON values."""
    resting, heading = divmod(int(state["orientation"]), 6)
    return {
        "game": "hexrot",
        "resting": resting,
        "heading": heading,
        "targets": state["targets"].tolist(),
        "cards": state["rows"][:, : state["visible_cards"]].tolist(),
        "shoe": state["shoe"][: state["shoe_size"]][::-1].tolist(),
        "used": [card for card, copies in enumerate(state["used"]) for _ in range(copies)],
        "turns_played": int(state["turns_played"]),
        "to_move": int(state["to_move"]),
        "result": result_of(state),
    }


def conceal(position: Position) -> Position:
    """Hide the order of the shoe. Its cards can be counted, so nothing else is hidden."""
    view = position | {"shoe_unordered": sorted(position["shoe"])}
    del view["shoe"]
    return view


def read_position(position: Position, state: State) -> None:
    """Fill a blank `state` from a user's `position`, refusing one that its options could not produce."""
    position = keyed("the position", position, _REQUIRED, ["result"])
    resting = whole_number("resting", position["resting"], 0, FACES - 1)
    state["orientation"] = 6 * resting + whole_number("heading", position["heading"], 0, 5)
    state["to_move"] = whole_number("to_move", position["to_move"], 0, 1)
    targets = [
        whole_number("a target", face, 0, FACES - 1)
        for face in for_each_seat("targets", position["targets"], 2)
    ]
    if (targets[0] != targets[1]) != state["separate_targets"]:
        rule = "differ with" if state["separate_targets"] else "be the same without"
        raise ValueError(f"the two targets must {rule} separate_targets, not {targets}")
    state["targets"] = targets
    _read_cards(position, state)
    restore_result(state, position.get("result"))
    limit = int(state["turn_limit"])
    state["turns_played"] = whole_number(
        "turns_played", position["turns_played"], 0, limit - (not state["over"])
    )
    if state["winner"] != NOBODY and IN_SLOT[state["orientation"]] != targets[state["winner"]]:
        raise ValueError(
            f"the result gives seat {state['winner']} the win, but its target is not in the slot"
        )
    if result_of(state) == "draw" and state["turns_played"] < limit:
        raise ValueError(f"the result is a draw, but turns_played has not reached the limit of {limit}")


def _read_cards(position: Position, state: State) -> None:
    max_card, copies, visible = int(state["max_card"]), int(state["copies"]), int(state["visible_cards"])

    def cards(what: str, values: Any) -> list[int]:
        return [
            whole_number(f"a card in {what}", card, 1, max_card)
            for card in listed(what, values, max_card * copies)
        ]

    rows = [cards("cards", row) for row in for_each_seat("cards", position["cards"], 2)]
    if any(len(row) != visible for row in rows):
        raise ValueError(f"each row of cards must hold {visible}, as visible_cards says, not {rows}")
    shoe, used = cards("shoe", position["shoe"]), cards("used", position["used"])
    found = Counter([*rows[0], *rows[1], *shoe, *used])
    for card in range(1, max_card + 1):
        if found[card] != copies:
            raise ValueError(
                f"there are {found[card]} cards numbered {card}, but the deck has {copies} copies"
            )
        state["in_shoe"][card], state["used"][card] = shoe.count(card), used.count(card)
    state["rows"][:, :visible] = rows
    state["shoe_size"], state["shoe"][: len(shoe)] = len(shoe), shoe[::-1]
