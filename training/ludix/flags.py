"""Command-line flags made from `Options`, and a parser whose errors take one line."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any, NoReturn

from ludix.games import GAMES
from ludix_core.checks import unknown
from ludix_core.options import Options, value_type

_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


class UsageError(ValueError):
    """The command line itself is wrong."""


class Parser(argparse.ArgumentParser):
    """A parser that leaves a flag out of its result unless it is given, so that defaults stand once."""

    def __init__(self, program: str, description: str | None) -> None:
        super().__init__(
            program,
            description=description,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        self._switches: set[str] = set()

    def error(self, message: str) -> NoReturn:
        """Raise `UsageError`, where argparse would print the usage and exit."""
        raise UsageError(f"{message} (see {self.prog} --help)")

    def add_game(self) -> None:
        """Add the GAME argument, and a flag for each option of every game."""
        self.add_argument("game", metavar="GAME", help=" or ".join(GAMES))
        for name, game_type in GAMES.items():
            self.add_options(f"options of {name}", game_type.options_type)

    def add_options(self, title: str, options_type: type[Options]) -> None:
        """Add a flag for each field of `options_type`, under `title` in the help."""
        group, shared = self.add_argument_group(title), []
        for field in dataclasses.fields(options_type):
            flag, kind = "--" + field.name.replace("_", "-"), value_type(field)
            if flag in self._option_string_actions:  # two games or two algorithms may share an option
                shared.append(flag + ("" if field.default is None else f" (default: {field.default})"))
                group.description = f"It also takes {', '.join(shared)}."
                continue
            meaning = field.metadata["meaning"] + (
                "" if field.default in (None, False) else f" (default: {field.default})"
            )
            if kind is bool:
                self._switches.add(flag)
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)
            else:
                names = "{" + ",".join(field.metadata["among"]) + "}" if kind is str else "N"
                group.add_argument(flag, type=typed(kind), metavar=names, help=meaning)

    def read(self, words: list[str]) -> dict[str, Any]:
        """Parse `words`, in which flags may have any letter case, and hyphens or underscores."""
        tidy: list[str] = []
        for word in words:
            flag, equals, value = word.partition("=")
            parts = (
                [flag.replace("_", "-").lower(), *[value] * bool(equals)] if flag.startswith("--") else [word]
            )
            if parts[0].startswith("--") and parts[0] != "--" and parts[0] not in self._option_string_actions:
                raise UsageError(str(unknown("flag", flag, self._option_string_actions)))
            for part in parts:
                # People also write a switch as "--step-back true".
                if tidy and tidy[-1] in self._switches and isinstance(on := _WORDS.get(part.lower()), bool):
                    tidy[-1] = tidy[-1] if on else "--no-" + tidy[-1][2:]
                else:
                    tidy.append(part)
        return vars(self.parse_intermixed_args(tidy))


def typed(kind: type) -> Callable[[str], Any]:
    """Make a converter to `kind`. Other text passes as it is, for the option's own check to explain."""

    def convert(text: str) -> Any:
        if text.strip().lower() == "none":
            return None
        for attempt in (kind, lambda text: int(number) if (number := float(text)).is_integer() else text):
            try:
                return attempt(text)
            except ValueError:
                continue
        return text

    return convert
