"""Command-line flags made from `Options`, and a parser whose errors take one line."""

import argparse
import ast
import contextlib
import dataclasses
import io
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from ludix.games import GAMES
from ludix.tasks import TASKS
from ludix_core.checks import brief, unknown
from ludix_core.options import Options, value_type

_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}
Defaults = Mapping[str, Mapping[str, Any]]  # for each game or task, the value of each field


class UsageError(ValueError):
    """The command line itself is wrong."""


class Parser(argparse.ArgumentParser):
    """A parser that leaves a flag out of its result unless it is given, so that defaults stand once."""

    def __init__(self, prog: str, description: str | None, **more: Any) -> None:
        super().__init__(
            prog, None, description, allow_abbrev=False, argument_default=argparse.SUPPRESS, **more
        )
        self._switches: set[str] = set()

    def error(self, message: str) -> NoReturn:
        """Raise `UsageError`, where argparse would print the usage and exit."""
        raise UsageError(f"{message} (see {self.prog} --help)")

    def flags(self) -> set[str]:
        """Return every flag that has been added."""
        return {"--help", *re.findall(r"--[\w-]+", self.format_usage())}

    def add(self, usage: str, meaning: str) -> None:
        """Add an argument by its `usage`: "--quiet", "--seed N", "FILE", "FILE..." or "[FILE...]"."""
        *flags, value = re.sub(r"^\[|\.\.\.]?$", "", usage).split()
        details: dict[str, Any] = {"metavar": value, "type": {"N": typed(int), "X": typed(float)}.get(value)}
        if value.startswith("--"):
            flags, details = [value], {"action": "store_true"}
        elif "..." in usage:
            details |= {"action": "extend", "nargs": "*" if usage.startswith("[") else "+"}
        name = f"{value.lower()}s" if "nargs" in details else value.lower()
        self.add_argument(*(flags or [name]), help=meaning, **details)

    def add_game(self, words: Sequence[str]) -> None:
        """Add the GAME argument, and flags for the options of the game that `words` name, or else of all."""
        self.add("GAME", f"{' or '.join(GAMES)}, or a task: {', '.join(TASKS)}")
        for name in games_named(words):
            of_task = {task: TASKS[task].options for task in TASKS.keys() & words if TASKS[task].game == name}
            self.add_options(f"options of {name}", GAMES[name].options_type, of_task)

    def add_options(self, title: str, options_type: type[Options], defaults: Defaults | None = None) -> None:
        """Add a flag for each field of `options_type`, under `title`. The help shows any `defaults`."""
        group, taken, shared = self.add_argument_group(title), self.flags(), []
        for field in dataclasses.fields(options_type):
            flag, kind = "--" + field.name.replace("_", "-"), value_type(field)
            default = _default_in_words(field, defaults or {})
            if flag in taken:  # two games or two algorithms may share an option
                shared.append(flag + default)
                group.description = f"It also takes {', '.join(shared)}."
                continue
            meaning = field.metadata["meaning"] + default
            if kind is bool:
                self._switches.add(flag)
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)
            elif kind is Any:
                group.add_argument(flag, help=meaning)
            else:
                names = "{" + ",".join(field.metadata["among"]) + "}" if kind is str else "N"
                group.add_argument(flag, type=typed(kind), metavar=names, help=meaning)

    def read(self, words: list[str]) -> dict[str, Any]:
        """Parse `words`, in which flags may have any letter case, and hyphens or underscores."""
        tidy: list[str] = []
        known = self.flags()
        for word in words:
            flag, equals, value = word.partition("=")
            parts = (
                [flag.replace("_", "-").lower(), *([value] if equals else [])]
                if flag.startswith("--")
                else [word]
            )
            if parts[0].startswith("--") and parts[0] != "--" and parts[0] not in known:
                raise UsageError(_unknown_flag(parts[0], known))
            for part in parts:
                # People also write a switch as "--step-back true".
                if tidy and tidy[-1] in self._switches and isinstance(on := _WORDS.get(part.lower()), bool):
                    tidy[-1] = tidy[-1] if on else "--no-" + tidy[-1][2:]
                else:
                    tidy.append(part)
        return vars(self.parse_intermixed_args(tidy))


def games_named(words: Sequence[str]) -> list[str]:
    """List the one game that `words` name, by its own name or by a task's, or else every game."""
    names = (word.strip().lower() for word in words)
    named = GAMES.keys() & {TASKS[name].game if name in TASKS else name for name in names}
    return list(named if len(named) == 1 else GAMES)


def keywords_of(words: Sequence[str]) -> dict[str, Any]:
    """Read words of the form NAME=VALUE. A value is a Python literal, true or false, or else text."""
    keywords: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or name in keywords:
            raise UsageError(f"write each keyword once, as NAME=VALUE, unlike {brief(word)}")
        try:
            keywords[name] = ast.literal_eval(
                text.capitalize() if text.lower() in ("true", "false") else text
            )
        except (ValueError, SyntaxError):
            keywords[name] = text
    return keywords


def _default_in_words(field: dataclasses.Field[Any], defaults: Defaults) -> str:
    values = {game: each[field.name] for game, each in defaults.items()} or {"": field.default}
    if len(set(values.values())) > 1:
        return f" (default: {', '.join(f'{value} in {game}' for game, value in values.items())})"
    [value] = set(values.values())
    return "" if value is None or value is False else f" (default: {value})"


def _unknown_flag(flag: str, known: set[str]) -> str:
    option = flag[2:].removeprefix("no-").replace("-", "_")
    owners = [name for name, game_type in GAMES.items() if option in game_type.options_type.names()]
    return f"{unknown('flag', flag, sorted(known))}" + "".join(
        f". {flag} is an option of {name}" for name in owners
    )


def survive_any_encoding() -> None:
    """Escape what the console cannot show or read, which would end a command and lose its result."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # input that has begun to be read
                stream.reconfigure(errors="backslashreplace")


def typed(kind: type) -> Callable[[str], Any]:
    """Make a converter to `kind`. Other text passes as it is, for the option's own check to explain."""

    def convert(text: str) -> Any:
        if text.strip().lower() == "none":
            return None
        if kind is int and re.fullmatch(r"\+?[1-9][0-9]{0,2}\.[0-9]{3}", text.strip()):
            whole = text.strip().replace(".", "")
            raise argparse.ArgumentTypeError(
                f"{text.strip()} is ambiguous, since its point may mark thousands or decimals: "
                f"write the number in digits alone, such as {whole}"
            )
        for attempt in (kind, lambda text: int(number) if (number := float(text)).is_integer() else text):
            try:
                return attempt(text)
            except ValueError:
                continue
        return text

    return convert
