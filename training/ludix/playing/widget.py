"""The board as a widget, for Jupyter and marimo."""

import json
from typing import Any

import anywidget
import traitlets

from ludix.playing.pages import board_script, source
from ludix.playing.screens import Presenter, Screen
from ludix_core.pictures import for_a_page

# What the board says when a notebook's kernel does not answer.
_TROUBLES = {
    "silent": "Python has not answered. If it is busy, your click will count when it is free. "
    "If its kernel has stopped, run the cell again.",
    "slow": "Python is still at work. If its kernel has stopped, run the cell again.",
    "gone": "The kernel has restarted or stopped. Run the cell again for a new board, "
    "with resume=True if the game has a record.",
}
_WITHOUT_WIDGETS = (
    "A Ludix board belongs here. To bring it back as it was, choose Trust Notebook in the command palette. "
    "If the kernel has restarted, run the cell again, with resume=True if the game has a record."
)


class Board(anywidget.AnyWidget):
    """A widget that carries a `screen`'s frames to the browser and the clicks back."""

    _esm = board_script() + f"export default {{ render: (view) => render(view, {json.dumps(_TROUBLES)}) }};\n"
    _css = source("board.css")
    frame = traitlets.Dict().tag(sync=True)

    def __init__(self, screen: Screen) -> None:
        self._presenter = Presenter(screen)
        super().__init__(frame=self._presenter.frame)
        self.on_msg(lambda widget, message, buffers: self.handle(message))

    def handle(self, message: dict[str, Any]) -> None:
        """Act on a click, and send the next frame. Errors and warnings show on the board."""
        self.send({"heard": True})  # so that the board can tell long work from a kernel that is gone
        self.frame = self._presenter.answer(message)

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        # With a still picture, for pages that run no widgets.
        data, metadata = super()._repr_mimebundle_(**keywords) or ({}, {})
        still = {"image/svg+xml": for_a_page(self.frame["svg"]), "text/plain": _WITHOUT_WIDGETS}
        return data | still, metadata
