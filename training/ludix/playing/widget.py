"""The board as a widget, for Jupyter and marimo."""

from typing import Any

import anywidget
import traitlets

from ludix.playing.advice import Advisor
from ludix.playing.pages import board_script, source
from ludix.playing.play_screen import PlayScreen, replay_screen
from ludix.playing.screens import Presenter, Screen
from ludix.playing.session import Session
from ludix_core import Record
from ludix_core.game import Viewer
from ludix_core.pictures import for_a_page


def _of_screen(name: str) -> Any:
    return property(
        lambda board: getattr(board._presenter.screen, name),
        lambda board, value: setattr(board._presenter.screen, name, value),
    )


class Board(anywidget.AnyWidget):
    """The base of both widgets, which carries a `screen`'s frames to the browser and the clicks back."""

    _esm = board_script() + "export default { render };\n"
    _css = source("board.css")
    frame = traitlets.Dict().tag(sync=True)
    notice = _of_screen("notice")

    def __init__(self, advisor: Advisor, screen: Screen | None = None) -> None:
        self.advisor, self._presenter = advisor, Presenter(screen or Screen())
        super().__init__(frame=self._presenter.frame)
        self.on_msg(lambda widget, message, buffers: self.handle(message))

    @property
    def overlay(self) -> str:
        """The name of what the Show menu has chosen."""
        overlay = self._presenter.screen.overlay
        return overlay.name if overlay else "none"

    @overlay.setter
    def overlay(self, name: str) -> None:
        self._presenter.screen.do_overlay(name)

    def handle(self, message: dict[str, Any]) -> None:
        """Act on a click, and send the next frame. Errors and warnings show on the board."""
        self.send({"heard": True})  # so that the board can tell long work from a kernel that is gone
        self.frame = self._presenter.answer(message)

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        # With a still picture, for pages that run no widgets.
        data, metadata = super()._repr_mimebundle_(**keywords) or ({}, {})
        still = {"image/svg+xml": for_a_page(self.frame["svg"]), "text/plain": f"<{type(self).__name__}>"}
        return data | still, metadata


class PlayWidget(Board):
    """The board on which a person plays a `Session`."""

    clicks = _of_screen("clicks")

    def __init__(self, session: Session, advisor: Advisor) -> None:
        self.session = session
        super().__init__(advisor, PlayScreen(session, advisor))


class ReplayWidget(Board):
    """The board that steps through a `Record`."""

    viewer, step = _of_screen("viewer"), _of_screen("step")

    def __init__(self, record: Record, viewer: Viewer, advisor: Advisor) -> None:
        self.record = record
        super().__init__(advisor, replay_screen(record, viewer, advisor))
