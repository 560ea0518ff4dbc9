"""The `ludix` command."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from ludix.cli.commands import COMMANDS
from ludix.cli.parsers import add_arguments
from ludix.flags import Parser, UsageError, survive_any_encoding
from ludix.interrupts import acknowledged
from ludix.trainer.run import TrainingError
from ludix.version import __version__
from ludix_core.checks import known_name, printable


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Its status is 1 for bad input, 2 for wrong usage, and 128 + n after signal n."""
    survive_any_encoding()
    words = list(sys.argv[1:] if arguments is None else arguments)
    with acknowledged(owns_process=True), warnings.catch_warnings():
        warnings.showwarning = _note
        try:
            name = _command(words[0] if words else "--help")
            COMMANDS[name](parser_of(name, words[1:]).read(words[1:]))
            sys.stdout.flush()
            return 0
        except BrokenPipeError:  # the reader left, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (ValueError, OSError, TrainingError) as error:
            print(f"ludix: error: {printable(str(error))}", file=sys.stderr)
            return 2 if isinstance(error, UsageError) else 1
        except MemoryError as error:
            print(f"ludix: error: out of memory. {printable(str(error))}".strip(), file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 130


def parser_of(command: str, words: Sequence[str]) -> Parser:
    """Return the parser that reads the `words` after `command`."""
    parser = Parser(f"ludix {command}", COMMANDS[command].__doc__)
    add_arguments(parser, command, words)
    return parser


def _command(word: str) -> str:
    """Read the first word alone, since argparse cannot mix flags among a subcommand's arguments."""
    parser = Parser("ludix", "Train, rate and play agents for Symbolix and HexRot.")
    parser.add_argument("--version", action="version", version=f"ludix {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, run in COMMANDS.items():
        commands.add_parser(name, help=run.__doc__, description=None)
    word = word if word.startswith("-") else known_name("command", word, COMMANDS)
    return parser.parse_args([word]).command


def _note(message: Warning | str, *origin: Any, **more: Any) -> None:
    print(f"ludix: note: {printable(str(message))}", file=sys.stderr)
