"""Counts over a Symbolix board's lines of three cells: jumper, victim and landing cell."""

import numpy as np

from ludix_core.compiling import compiled, inlined
from ludix_core.native.bits import count, has, lowest
from ludix_core.state import State
from symbolix_env.board import AROUND, NEIGHBOUR, facing, only, opposite
from symbolix_env.encoding.features.columns import Lines, write_gain
from symbolix_env.engine import state as s
from symbolix_env.engine.actions import jumpable
from symbolix_env.engine.captures import Needs, gain
from symbolix_env.tiles import CHANGE, JOKER, NO_COLOUR, SCIENTIFIX, TILES_OF_COLOUR


@inlined
def possible_jumpers(state: State, seat: int) -> int:
    """Return the cells that `seat` may jump from. If its card is unknown, any colour it could hold counts."""
    if state.colours[seat] != NO_COLOUR:
        return state.of_colour[state.colours[seat]] | state.of_kind[JOKER]
    cells = state.occupied & ~state.face_down
    for other in range(state.players):
        cells &= ~state.of_colour[state.colours[other]]
    return cells | state.of_kind[JOKER]


@inlined
def chance_of_jumper(state: State, seat: int) -> float:
    """Return the chance that a face-down tile has the colour of `seat`."""
    unseen = s.unseen_tiles(state, 0)
    if state.colours[seat] == NO_COLOUR:
        return 1 / s.colour_count(state)
    return count(unseen & TILES_OF_COLOUR[state.colours[seat]]) / max(1, count(unseen))


@compiled
def _best_without(state: State, needs: Needs, jumpers: int, spoilt: int) -> float:
    """Return the gain of the best capture on a line that avoids the cells `spoilt`."""
    landings, victims, best = s.empty_cells(state) & ~spoilt, 0, 0.0
    for direction in range(6):
        victims |= facing(landings, direction) & facing(jumpers & ~spoilt, opposite(direction))
    victims &= jumpable(state) & ~spoilt
    while victims:
        best = max(best, gain(state, needs, lowest(victims)))
        victims &= victims - 1
    return best


@inlined
def _exits(state: State, cell: int) -> int:
    barred = only(state.step_from) if cell == state.step_to else 0
    return count(AROUND[cell] & s.empty_cells(state) & ~barred)


@compiled
def describe_side(state: State, seat: int, rival: int, needs: Needs, out: np.ndarray) -> None:
    """Write the `Lines` of `seat` over zeros: what it could capture now, and how near it is to more."""
    jumpers, empty = possible_jumpers(state, seat), s.empty_cells(state)
    wanted = state.face_down | state.of_kind[JOKER]
    for shape in range(SCIENTIFIX):
        wanted |= state.of_kind[shape] * (has(needs.new_shape, shape) and needs.shape_gain >= 1)
    for colour in range(NO_COLOUR):
        wanted |= state.of_colour[colour] * (has(needs.new_colour, 9 * colour) and needs.colour_gain >= 1)
    wanted &= jumpable(state)

    # Cells that would complete one line, or two at once, as its jumper, victim or landing cell.
    launches = double_launches = landings = double_landings = gaps = victims = 0
    near_jumper = near_wanted = near_empty = lines = contacts = 0
    for direction in range(6):
        back = opposite(direction)
        before_empty, after_jumper = facing(empty, direction), facing(jumpers, back)
        launch, landing = facing(wanted & before_empty, direction), facing(wanted & after_jumper, back)
        double_launches |= launches & launch
        launches |= launch
        double_landings |= landings & landing
        landings |= landing
        gaps |= before_empty & after_jumper
        lines += count(before_empty & after_jumper & jumpable(state))
        contacts += count(after_jumper & wanted)
        near_jumper |= after_jumper
        near_empty |= before_empty
        near_wanted |= facing(wanted & ~state.face_down, direction)
    victims, movable, chance = (
        gaps & jumpable(state),
        state.occupied & near_empty,
        chance_of_jumper(state, seat),
    )

    out[Lines.LAUNCHES_IN_REACH] = min(count(launches & empty & near_jumper), 6) / 3
    out[Lines.DOUBLE_LAUNCHES_IN_REACH] = min(count(double_launches & empty & near_jumper), 3)
    out[Lines.LANDINGS_TO_CLEAR] = min(count(landings & movable & ~state.face_down), 6) / 3
    out[Lines.LANDINGS_TO_REVEAL] = min(count(landings & movable & state.face_down), 6) / 3
    out[Lines.DOUBLE_LANDINGS_TO_CLEAR] = min(count(double_landings & movable), 3)
    out[Lines.GAPS_TO_FILL] = min(count(gaps & empty & near_wanted), 6) / 3
    out[Lines.LAUNCHES_TO_REVEAL] = count(launches & state.face_down) * chance
    out[Lines.JUMPERS] = count(jumpers) / 3
    out[Lines.BLOCKED_JUMPERS] = count(jumpers & ~near_empty) / 3
    out[Lines.SCIENTIFIX_JUMPERS] = count(jumpers & state.of_kind[SCIENTIFIX])
    out[Lines.CONTACTS] = contacts / 8
    out[Lines.WANTED_TILES] = count(wanted & ~state.face_down) / 10
    out[Lines.CHANCE_OF_JUMPER] = 5 * chance
    out[Lines.JUMPERS_ON_LANDINGS] = min(count(jumpers & landings & near_empty), 3)
    if victims:
        out[Lines.OPEN_LINES] = min(lines, 4) / 2
        out[Lines.CAPTURES_RIVALS_JUMPER] = victims & possible_jumpers(state, rival) != 0
        out[Lines.CAPTURES_CHANGE] = victims & state.of_kind[CHANGE] != 0
        _describe_best_line(state, needs, jumpers, victims, lines, out)


@compiled
def _describe_best_line(
    state: State, needs: Needs, jumpers: int, victims: int, lines: int, out: np.ndarray
) -> None:
    empty, best, victim = s.empty_cells(state), -1.0, 0
    while victims:
        gained = gain(state, needs, lowest(victims))
        if gained > best:
            best, victim = gained, lowest(victims)
        victims &= victims - 1
    jumper = landing = 0
    for direction in range(6):
        if has(facing(empty, direction) & facing(jumpers, opposite(direction)), victim):
            jumper, landing = NEIGHBOUR[victim, opposite(direction)], NEIGHBOUR[victim, direction]
    write_gain(out, Lines.BEST_GAIN, best)
    out[Lines.VICTIM_FACE_DOWN] = has(state.face_down, victim)
    out[Lines.JUMPER_EXITS] = min(_exits(state, jumper), 2) / 2
    out[Lines.VICTIM_EXITS] = min(_exits(state, victim), 3) / 2
    out[Lines.LANDING_BLOCKERS] = (
        min(count(AROUND[landing] & state.occupied & ~state.face_down & ~(1 << victim)), 2) / 2
    )
    out[Lines.JUMPER_IS_JOKER] = has(state.of_kind[JOKER], jumper)
    if lines > 1:
        # What is left when one cell of the line is spoilt: above zero, that is a fork.
        without_jumper = _best_without(state, needs, jumpers, 1 << jumper) if _exits(state, jumper) else best
        without_victim = _best_without(state, needs, jumpers, 1 << victim) if _exits(state, victim) else best
        without_landing = _best_without(state, needs, jumpers, 1 << landing)
        write_gain(out, Lines.FORK_GAIN, min(without_jumper, without_victim, without_landing))
        write_gain(out, Lines.FORK_WITH_SAME_JUMPER_GAIN, min(without_victim, without_landing))
