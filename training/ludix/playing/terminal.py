"""Playing and replaying by typing."""

import sys
import textwrap

from ludix.flags import survive_any_encoding
from ludix.playing.advice import Advisor
from ludix.playing.screens import describe_failure
from ludix.playing.session import Session
from ludix.playing.story import Told
from ludix.replays import captions
from ludix_core import Record
from ludix_core.checks import printable
from ludix_core.game import Viewer
from ludix_core.notices import say

_COMMANDS = """Type a move, or:
  moves        list the legal moves
  hint         the advisor's move
  values       the advisor's probabilities and value, and the solver's values where there is one
  undo         take back your last action, or a new game
  board        show the board again
  save [FILE]  save the game
  new          deal a new game
  again        start again from the position that you gave
  quit"""


def play_in_terminal(session: Session, advisor: Advisor) -> Record:
    """Obey typed moves and commands until the person quits, and return the last game's record."""
    survive_any_encoding()
    print(f"You are seat {session.seat}. {_COMMANDS}")
    _show(session, session.story)
    if session.reminder:
        print(printable(session.reminder))
    try:
        while (line := _ask("> ")) is not None and line.lower() not in ("quit", "q", "exit"):
            try:
                _obey(line, session, advisor)
            except Exception as error:  # users' agents may raise anything
                print(printable(describe_failure(error)))
            if session.unsaved:
                say(printable(session.unsaved))
    finally:
        if words := session.leave():
            print(printable(words))
    return session.record()


def _ask(prompt: str) -> str | None:
    try:
        return input(prompt).removeprefix("\ufeff").strip()
    except EOFError:
        print()
        return None


def _obey(line: str, session: Session, advisor: Advisor) -> None:
    command, _, argument = line.partition(" ")
    match command.lower():
        case "":
            pass
        case "help":
            print(_COMMANDS)
        case "moves" | "legal" | "?":
            moves = ", ".join(move.replace(" ", "\0") for move in session.env.legal_moves())
            print(textwrap.fill(moves, 100, break_on_hyphens=False).replace("\0", " ") or "The game is over.")
        case "hint":
            print(f"{printable(advisor.agent.name)} would play: {advisor.hint(session.env)}")
        case "values":
            for ask in (advisor.opinion, advisor.solution)[: 1 + advisor.has_solver]:
                advice = ask(session.env)
                print(printable(advice.heading()))
                for move, number in advice.best_moves():
                    print(f"  {number:>6}  {move}")
        case "undo":
            session.undo()
            _show(session, [])
        case "board":
            _show(session, [])
        case "save":
            print(printable(session.save(argument.strip() or None)))
        case "new":
            _show(session, session.new_game())
        case "again":
            _show(session, session.start_again())
        case _:
            _show(session, session.play(line))


def _show(session: Session, moves: list[Told]) -> None:
    for told in moves:
        print(printable(told.line()) + f"\n  {told.event.words}" * bool(told.event.words))
    print(f"\n{session.game.text(session.env.view())}")
    if session.is_over:
        print("Type new, undo, save or quit.")


def replay_in_terminal(record: Record, viewer: Viewer) -> None:
    """Step through `record` at a prompt. Without a terminal to ask, print every step."""
    survive_any_encoding()
    views, titles, step = record.views(viewer), captions(record), 0
    while step < len(views):
        print(f"{printable(titles[step])}\n\n{record.game.text(views[step])}\n")
        answer = (
            _ask(f"[{step}/{len(views) - 1}] Enter: next, b: back, a number: go there, q: quit > ")
            if _is_interactive()
            else ""
        )
        if answer is None or answer.lower() in ("q", "quit"):
            return
        if answer.isdecimal() and len(answer) < 10:
            step = min(int(answer), len(views) - 1)
        else:
            step = max(step - 1, 0) if answer.lower() in ("b", "back") else step + 1


def _is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
