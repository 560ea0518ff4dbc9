"""A view of HexRot for a terminal."""

from hexrot_env.options import HexRotOptions
from hexrot_env.piece import AFTER_MOVE, PENTAGON, face_toward, roll_direction
from hexrot_env.text import captions
from ludix_core.state import Position


def _route(start: int, face: int) -> str:
    """List the fewest rolls that put `face` on the support, which says where it is without a picture."""
    routes: list[tuple[int, list[str]]] = [(start, [])]
    for orientation, rolls in routes:
        if orientation // 6 == face:
            break
        routes += [
            (int(AFTER_MOVE[orientation, roll]), [*rolls, f"roll{roll_direction(orientation, roll)}"])
            for roll in range(3)
        ]
    return f"would rest after {' '.join(rolls)}" if rolls else "is resting"


def describe(view: Position, options: HexRotOptions) -> str:
    """Write a view as text: the piece, the targets, the cards, and who is to act."""
    orientation = captions.orientation_of(view)
    faces = [face_toward(orientation, direction) for direction in range(6)]
    side = [f"{direction}:{'--' if face == PENTAGON else face:<2}" for direction, face in enumerate(faces)]
    lines = [
        f"    {side[2]}   {side[1]}",
        f"{side[3]}   ({view['resting']:^3})   {side[0]} <- slot",
        f"    {side[4]}   {side[5]}",
        "",
        f"From above: the resting face (heading {view['heading']}), and direction:face (-- is a pentagon).",
        "",
    ]
    for seat, (target, cards) in enumerate(zip(view["targets"], view["cards"], strict=True)):
        row = " ".join(f"[{card}]" for card in cards)
        lines.append(f"Seat {seat}: cards {row}, target {target}, which {_route(orientation, target)}")
    return "\n".join([*lines, "; ".join(captions.notes(view, options)).capitalize(), captions.status(view)])
