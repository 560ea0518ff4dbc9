"""What the board shows, with no notion of how it gets to a browser.

The game stays in Python. The browser sends `{"do": name, "value": ...}`, which calls the screen's `do_name`,
and gets back a *frame*: plain values, all drawn from one view.

Several tabs may show one board. So a message also has an `id`, which is its tab's name, a colon and more, and
`seen`, the number of the frame at which the person was looking.
"""

import warnings
from typing import Any

from ludix.agents import OtherOptionsWarning
from ludix.playing.overlays import Overlay
from ludix_core.checks import known_name

Frame = dict[str, Any]

MOVES_LOGGED = 40
BLANK_FRAME: Frame = {
    "svg": "",  # the picture
    "lead_up": [],  # pictures to pass through first
    "clickable": None,  # picks, or None if the picture takes no clicks
    "picked": [],
    "hinted": [],
    "badges": {},  # a few letters for some picks
    "prompt": "",
    "buttons": [],
    "menus": [],
    "slider": None,
    "log": [],  # the latest moves, oldest first
    "events": [],  # and what each did
    "advice": None,
    "review": None,
    "legend": [],
    "rules": [],
    "setup": [],  # the form for a new game
    "alert": "",  # a trouble that stays in sight for as long as it lasts
    "reminder": "",  # a remark that stands beside the prompt
    "notes": [],  # quiet remarks
    "notice": "",  # the answer to the last command
    "failed": False,  # whether that is an error
}


OUTDATED = "The game had changed before that arrived, so nothing was done. This is how it stands."


class Screen:
    """One thing to do on the board. A `do_` method obeys a command, and may return the next screen."""

    overlay: Overlay | None = None
    notice = ""

    @property
    def scene(self) -> object:
        """What changes when the screen turns to another game. By default it never does."""
        return None

    def frame(self) -> Frame:
        """Return the parts of the frame that are not blank."""
        raise NotImplementedError

    def do_show(self, _: Any) -> None:
        """Change nothing, so that the frame is sent again."""

    def do_overlay(self, name: Any) -> None:
        """Lay the overlay with this `name` over the board."""
        if self.overlay:
            self.overlay.choose(name)


class Presenter:
    """The current screen of a board, and its latest frame."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.frame: Frame = BLANK_FRAME | {"number": 0}
        self._scene_began = 0  # in this frame
        self._last_commands: dict[str, int] = {}  # the frame that answered each tab's latest
        self.answer({"do": "show"})

    def answer(self, message: Any) -> Frame:
        """Obey a browser's `message`, and return the next frame. Whatever goes wrong shows in that frame."""
        message = message if isinstance(message, dict) else {}
        failures: list[BaseException] = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", OtherOptionsWarning)  # a frame has these among its notes
            try:
                if not self._is_outdated(message):
                    self._obey(message)
                elif message.get("again") is not True:  # the second half of a double click needs no word
                    self.screen.notice = ""
                    raise ValueError(OUTDATED)
            except (Exception, KeyboardInterrupt) as error:  # users' agents may raise anything
                failures.append(error)
            frame = self._frame(failures)
        warned = (str(each.message) for each in caught if issubclass(each.category, UserWarning))
        self.screen.notice = " ".join([*map(describe_failure, failures), self.screen.notice]).strip()
        self.frame = frame | {
            "number": self.frame["number"] + 1,
            "scene": self._scene_began,
            "answers": str(message.get("id")),
            "notice": self.screen.notice,
            "failed": bool(failures),
            "notes": list(dict.fromkeys(filter(None, [*frame["notes"], *warned]))),
        }
        return self.frame

    def _is_outdated(self, message: dict[str, Any]) -> bool:
        """A tab's own quick clicks count in order, within one game. Any other change must have been seen."""
        others = (number for tab, number in self._last_commands.items() if tab != _tab_of(message))
        seen = message.get("seen")
        return isinstance(seen, int) and seen < max([self._scene_began, *others])

    def _obey(self, message: dict[str, Any]) -> None:
        screen, scene, number = self.screen, self.screen.scene, self.frame["number"] + 1
        screen.notice, self._last_commands[_tab_of(message)] = "", number
        commands = [name.removeprefix("do_") for name in dir(type(self.screen)) if name.startswith("do_")]
        obey = getattr(self.screen, f"do_{known_name('command', message.get('do'), commands)}")
        self.screen = obey(message.get("value")) or screen
        if self.screen is not screen or screen.scene != scene:
            self._scene_began = number

    def _frame(self, failures: list[BaseException]) -> Frame:
        try:
            return BLANK_FRAME | self.screen.frame()
        except (Exception, KeyboardInterrupt) as error:
            failures.append(error)
            overlay = self.screen.overlay
            if overlay is None or overlay.name == "none":
                return self.frame | {"lead_up": []}
            overlay.name = "none"  # the advisor is the likeliest to have failed
            return self._frame(failures)


def _tab_of(message: dict[str, Any]) -> str:
    return str(message.get("id")).partition(":")[0]


def describe_failure(error: BaseException) -> str:
    """Put an `error` into words for a person who is playing."""
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    return str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"
