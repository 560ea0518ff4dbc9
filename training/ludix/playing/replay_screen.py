"""The screen that steps through a record, and reviews it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ludix.playing.advice import Advisor
from ludix.playing.controls import Control, button, menu
from ludix.playing.overlays import Overlay
from ludix.playing.screens import MOVES_LOGGED, Frame, Screen
from ludix.playing.story import Told, last_turn, marks_of
from ludix.replays import captions
from ludix.reviewing import Review, ReviewedMove, review
from ludix.reviewing.results import signed
from ludix_core import GameEnv, Record
from ludix_core.checks import whole_number
from ludix_core.clicks import Clicks
from ludix_core.game import Viewer
from ludix_core.state import Position


class ReplayScreen(Screen):
    """A record, one position at a time.

    Args:
        record: The game.
        viewer: Whose eyes to use at first.
        advisor: The source of the overlays. Without one the screen only steps, as a saved page does.
        play_on: What gives the screen for playing on from a record, a step and a seat.
        home: The game that is being reviewed. Its seat's view is then the only one.

    Attributes:
        game: The game to go back to, if there is one.
    """

    def __init__(
        self,
        record: Record,
        viewer: Viewer,
        advisor: Advisor | None = None,
        play_on: Callable[[Record, int, int], Screen] | None = None,
        home: Screen | None = None,
    ) -> None:
        self.record, self.step, self._play_on = record, 0, play_on
        self.game, self._keeps_to_seat = home, home is not None
        self.overlay = Overlay(advisor) if advisor else None
        self._states, self._captions = list(record.states()), captions(record)
        self._story: dict[tuple[Viewer, int], Told] = {}
        self._reviews: dict[Viewer, Review] = {}
        self.viewer = record.game.checked_viewer(viewer)

    def _view(self, step: int) -> Position:
        return self.record.game.view(self._states[step][0], self.viewer)

    def _told(self, step: int) -> Told:
        """Return what the viewer saw of the move from `step`. Many frames list it, so it is kept."""
        if (key := (self.viewer, step)) not in self._story:
            (seat, move), after = self.record.moves[step], self._view(step + 1)
            self._story[key] = Told(
                seat, "", move, self.record.game.event(self._view(step), move, after), after
            )
        return self._story[key]

    def do_go(self, step: Any) -> None:
        """Go to the position after `step` moves."""
        self.step = whole_number("the step", step, 0, len(self._states) - 1)

    def do_step(self, moves: Any) -> None:
        """Go forward by some `moves`, or back, and stop at either end."""
        self.step = min(max(self.step + whole_number("the step", moves), 0), len(self._states) - 1)

    def do_view(self, viewer: Any) -> None:
        """Look through the eyes of another `viewer`."""
        if self._keeps_to_seat:
            raise ValueError("a game that you are playing is shown only from your seat")
        self.viewer = self.record.game.checked_viewer(viewer)
        if self._reviews:
            self.do_review(None)

    def do_review(self, _: Any) -> None:
        """Review the game, as far as the view allows."""
        if self.viewer not in self._reviews:
            self._reviews[self.viewer] = review(self.record, view=self.viewer)

    def do_play_on(self, _: Any) -> Screen:
        """Play on from this position, in the viewer's seat or else in the seat to act."""
        state = self._states[self.step][0]
        if self._play_on is None or state["over"]:
            raise ValueError("there is no game to play on from here")
        seat = self.viewer if isinstance(self.viewer, int) else int(state["to_move"])
        return self._play_on(self.record, self.step, seat)

    def do_leave(self, _: Any) -> Screen | None:
        """Go back to the game that is being reviewed, or that was played on from here."""
        return self.game

    def frame(self) -> Frame:
        game, step, first = self.record.game, self.step, max(0, self.step - MOVES_LOGGED)
        state, view = self._states[step][0], self._view(step)
        story = [self._told(earlier) for earlier in range(first, step)]
        you = self.viewer if self._keeps_to_seat and isinstance(self.viewer, int) else None
        ending = f". {game.ending(view)}" if state["over"] else ""
        frame = {
            "svg": game.marked_svg(view, marks_of(last_turn(story)), you),
            "prompt": self._captions[step] + ending,
            "buttons": self._buttons(),
            "slider": {"value": step, "last": len(self._states) - 1},
            "log": self._captions[first + 1 : step + 1],
            "events": [told.event.words for told in story],
            "legend": game.legend(view),
            "rules": game.rules_in_brief(),
        }
        return frame | self._analysis(self.overlay) if self.overlay else frame

    def _buttons(self) -> list[Control]:
        step, last = self.step, len(self._states) - 1
        buttons = [
            button("go", "First", step > 0, 0),
            button("step", "Previous", step > 0, -1),
            button("step", "Next", step < last, 1),
            button("go", "Last", step < last, last),
        ]
        if self._play_on:
            buttons.append(
                button("play_on", "Play on from here", not self._states[step]["over"][0], at="prompt")
            )
            buttons += [button("review", "Review", last > 0)] * (not self._keeps_to_seat)
        return buttons + [button("leave", "Back to the game")] * bool(self.game)

    def _analysis(self, overlay: Overlay) -> Frame:
        """Return the parts that need an agent. None of them rests on a secret beyond the view."""
        game, states = self.record.game, self._states[self.step]
        viewers = {"public": "what is public", "all": "everything"}
        seats = {seat: f"seat {seat}" for seat in range(game.players)}
        menus = [] if self._keeps_to_seat else [menu("view", "View", viewers | seats, self.viewer)]
        parts: Frame = {"menus": [*menus, overlay.menu()], "notes": []}
        found, mover = self._reviews.get(self.viewer), int(states["to_move"][0])
        judged = next((move for move in found.moves if move.number == self.step + 1), None) if found else None
        if states["over"][0] or game.is_privy(states[0], self.viewer, mover):
            env = GameEnv(game, view=self.viewer)
            env.start_from(states)
            # A recurrent agent rebuilds its memory from the earlier moves.
            env.inherit_moves(self._states[0], np.array(self.record.actions[: self.step], int))
            clicks = game.clicks(env.view(), env.legal_moves())
            parts |= overlay.parts(env, clicks) | {"hinted": _picks_of_better_move(judged, clicks)}
        elif overlay.name != "none":
            parts["notes"].append(f"Seat {mover} holds secrets from this view, so its choices are not shown.")
        parts["notes"].append(overlay.advisor.caveat)
        return parts if found is None else parts | {"review": self._review_parts(found, judged)}

    def _review_parts(self, found: Review, judged: ReviewedMove | None) -> Frame:
        summary = [f"Judged by {found.judge}. Click the graph to go to a move."]
        summary += [
            f"Seat {seat} lost {loss:.2f} by its play, and its luck came to {signed(luck)}."
            for seat, (loss, luck) in found.totals().items()
        ]
        if left_out := len(self.record.moves) - len(found):
            summary.append(f"{left_out:,} moves rest on secrets beyond this view, and are not judged.")
        offers = [button("view", "View everything", value="all")] * (left_out > 0 and not self._keeps_to_seat)
        turning_points = [
            *((move, f"bad play, {signed(-move.loss)}") for move in found.mistakes()),
            *((move, f"luck, {signed(move.luck)}") for move in found.strokes_of_luck()),
        ]
        return {
            "svg": found.svg(self.step),
            "verdict": f"Next, {self._captions[judged.number]}. {judged.verdict()}" if judged else "",
            "summary": summary,
            "buttons": offers
            + [
                button("go", f"{move.number}. Seat {move.seat}: {words}", value=move.number - 1)
                for move, words in turning_points
            ],
        }


def _picks_of_better_move(judged: ReviewedMove | None, clicks: Clicks) -> list[str]:
    if judged is None or not judged.could_be_better():
        return []
    picks = next((picks for picks, move in clicks.spellings.items() if move == judged.best), ())
    return list(picks[:1] if clicks.needs_commit else (*clicks.held(), *picks))  # a try changes the picture
