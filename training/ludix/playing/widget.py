"""The notebook widgets. The game stays in Python: the browser gets one `frame`, drawn from one view."""

import warnings
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ludix.playing.advice import Advice, Advisor
from ludix.playing.session import Played, Session
from ludix.replays import captions
from ludix_core import GameEnv, Record
from ludix_core.checks import known_name, whole_number
from ludix_core.clicks import Clicks
from ludix_core.game import Viewer

_MOVES_ADVISED, _MOVES_LOGGED = 8, 12


class Board(anywidget.AnyWidget):
    """The base of both widgets. The browser sends `{"do": name, "value": ...}`, which calls `_do_name`."""

    _esm = (Path(__file__).parent / "board.js").read_text(encoding="utf-8")
    _css = (Path(__file__).parent / "board.css").read_text(encoding="utf-8")
    frame = traitlets.Dict().tag(sync=True)

    def __init__(self, advisor: Advisor) -> None:
        super().__init__()
        self.advisor, self.overlay, self.notice = advisor, "none", ""
        self._frames_sent = 0
        self.on_msg(lambda widget, message, buffers: self.handle(message))
        self.handle({"do": "overlay", "value": "none"})

    def handle(self, message: dict[str, Any]) -> None:
        """Act on a click, and send the next frame. Errors and warnings show on the board."""
        self.notice = ""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                actions = [name.removeprefix("_do_") for name in dir(type(self)) if name.startswith("_do_")]
                getattr(self, f"_do_{known_name('command', message.get('do'), actions)}")(
                    message.get("value")
                )
                frame = self._frame()
            except (ValueError, OSError) as error:
                self.notice, self.overlay = str(error), "none"
                frame = self._frame()
        self._frames_sent += 1
        notices = [
            self.notice,
            *(str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)),
        ]
        self.frame = frame | {"number": self._frames_sent, "notice": " ".join(filter(None, notices))}

    def _frame(self) -> dict[str, Any]:
        raise NotImplementedError

    def _overlays(self) -> dict[str, str]:
        overlays = {"none": "nothing", "agent": "an agent's probabilities"}
        return overlays | ({"solver": "exact values"} if self.advisor.has_solver else {})

    def _do_overlay(self, name: Any) -> None:
        self.overlay = known_name("overlay", name, self._overlays())

    def _overlay_parts(self, env: GameEnv, clicks: Clicks) -> dict[str, Any]:
        parts: dict[str, Any] = {
            "menu": _menu("overlay", "Show", self._overlays(), self.overlay),
            "badges": {},
            "advice": None,
        }
        if self.overlay != "none" and clicks.spellings:
            advice = self.advisor.solution(env) if self.overlay == "solver" else self.advisor.opinion(env)
            best = [
                [move, advice.format(number)] for move, number in list(advice.moves.items())[:_MOVES_ADVISED]
            ]
            parts |= {
                "badges": _badges(advice, clicks),
                "advice": {"heading": advice.heading(), "moves": best},
            }
        return parts

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        # With a still picture, for pages that run no widgets.
        data, metadata = super()._repr_mimebundle_(**keywords) or ({}, {})
        return data | {"image/svg+xml": self.frame["svg"], "text/plain": f"<{type(self).__name__}>"}, metadata


def _badges(advice: Advice, clicks: Clicks) -> dict[str, str]:
    """Label each next pick with the best value, or the total probability, of the moves that it leads to."""
    combine: Any = max if advice.exact else sum
    numbers = {pick: combine(advice.moves[move] for move in moves) for pick, moves in clicks.offers().items()}
    return {pick: advice.format(number) for pick, number in numbers.items() if advice.exact or number >= 0.01}


def _menu(action: str, title: str, choices: dict[Any, str], chosen: Any) -> dict[str, Any]:
    return {"do": action, "label": title, "choices": list(map(list, choices.items())), "chosen": chosen}


def _button(action: str, title: str, enabled: bool = True, value: Any = None) -> dict[str, Any]:
    return {"do": action, "label": title, "enabled": enabled, "value": value}


class PlayWidget(Board):
    """The board on which a person plays a `Session`."""

    def __init__(self, session: Session, advisor: Advisor) -> None:
        self.session = session
        self._after(session.log)
        super().__init__(advisor)

    def _after(self, moves: list[Played]) -> None:
        env = self.session.env
        self.clicks = self.session.game.clicks(env.view(), env.legal_moves())
        self._lead_up, self._hinted = [self.session.game.svg(played.view) for played in moves[:-1]], ""

    def _do_pick(self, pick: Any) -> None:
        self.clicks.pick(str(pick))
        if self.clicks.move() and not self.clicks.needs_commit:
            self._do_move(self.clicks.move())

    def _do_move(self, move: Any) -> None:
        self.clicks.picked = ()
        self._after(self.session.play(move))

    def _do_back(self, _: Any) -> None:
        self.clicks.picked = self.clicks.picked[:-1]

    def _do_undo(self, _: Any) -> None:
        self.session.undo()
        self._after([])

    def _do_hint(self, _: Any) -> None:
        self.clicks.picked, self._hinted = (), self.advisor.hint(self.session.env)
        self.notice = f"{self.advisor.agent.name} would play {self._hinted}."

    def _do_new(self, _: Any) -> None:
        self._after(self.session.new_game())

    def _do_save(self, _: Any) -> None:
        self.notice = f"Saved as {self.session.save()}."

    def _frame(self) -> dict[str, Any]:
        session, clicks, moves = self.session, self.clicks, self.session.env.legal_moves()
        overlay, offers = self._overlay_parts(session.env, clicks), clicks.offers()
        lead_up, self._lead_up = self._lead_up, []
        buttons = [_button("move", "Pass", value="pass")] if "pass" in moves else []
        if clicks.needs_commit:
            buttons += [
                _button("move", "Commit", bool(clicks.move()), clicks.move()),
                _button("back", "Back", bool(clicks.picked)),
            ]
        buttons += [_button("undo", "Undo", session.can_undo), _button("hint", "Hint", bool(moves))]
        return {
            "svg": session.game.svg(clicks.shown()),
            "lead_up": lead_up,
            "clickable": clicks.clickable(),
            "picked": [] if clicks.needs_commit else list(clicks.picked),
            "hinted": [pick for pick in offers if self._hinted in offers[pick]],
            "prompt": f"You are seat {session.seat}. {clicks.prompt() if moves else 'The game is over.'}",
            "buttons": [*buttons, _button("new", "New game"), _button("save", "Save")],
            "menus": [
                overlay.pop("menu"),
                _menu("move", "Play", {"": "a move…"} | {move: move for move in moves}, ""),
            ],
            "log": [
                f"Seat {seat} ({session.name_of(seat)}): {move}"
                for seat, move, _ in session.log[-_MOVES_LOGGED:]
            ],
        } | overlay


class ReplayWidget(Board):
    """The board that steps through a `Record`."""

    def __init__(self, record: Record, viewer: Viewer, advisor: Advisor) -> None:
        self.record, self.viewer, self.step = record, viewer, 0
        self._states, self._captions = list(record.states()), captions(record)
        super().__init__(advisor)

    def _do_go(self, step: Any) -> None:
        self.step = whole_number("the step", step, 0, len(self._states) - 1)

    def _do_view(self, viewer: Any) -> None:
        self.viewer = self.record.game.checked_viewer(viewer)

    def _frame(self) -> dict[str, Any]:
        game, step, last = self.record.game, self.step, len(self._states) - 1
        env = GameEnv(game, view=self.viewer)
        env.start_from(self._states[step])
        overlay = self._overlay_parts(env, game.clicks(env.view(), env.legal_moves()))
        viewers = {"public": "what is public", "all": "everything"} | {
            seat: f"seat {seat}" for seat in range(game.players)
        }
        jumps = {"First": 0, "Previous": max(step - 1, 0), "Next": min(step + 1, last), "Last": last}
        return {
            "svg": env.svg(),
            "prompt": self._captions[step],
            "buttons": [_button("go", title, target != step, target) for title, target in jumps.items()],
            "slider": {"value": step, "last": last},
            "menus": [_menu("view", "View", viewers, self.viewer), overlay.pop("menu")],
            "log": self._captions[max(1, step + 1 - _MOVES_LOGGED) : step + 1],
        } | overlay
