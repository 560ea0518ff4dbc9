"""Signals: answering Ctrl-C at once, even in compiled code, and holding one back until work is saved."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

from ludix_core.notices import in_notebook, say

_GRACE_SECONDS = 1.0  # for a process to end by itself after a second Ctrl-C
# SIGHUP comes when the terminal is closed, and on Windows SIGBREAK does.
_STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
_watching, _is_a_command = threading.Lock(), threading.Event()


@contextlib.contextmanager
def acknowledged(owns_process: bool = False) -> Iterator[None]:
    """Say that a Ctrl-C was heard. If the caller `owns_process`, a second one ends it, whatever it is doing.

    Python runs a handler only between the main thread's instructions, but writes each signal to a socket as
    it comes. A thread reads that. Only the outermost of several such contexts does anything.
    """
    if not _in_main_thread() or not _watching.acquire(blocking=False):
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    usual, has_ended = signal.set_wakeup_fd(writer.fileno()), threading.Event()
    watcher = threading.Thread(target=_watch, args=(reader, has_ended, owns_process), daemon=True)
    usual_hook = sys.unraisablehook
    try:
        if owns_process:
            _is_a_command.set()
            # A Ctrl-C that lands in a finaliser cannot be raised, and would print a traceback.
            sys.unraisablehook = lambda lost: lost.exc_type is KeyboardInterrupt or usual_hook(lost)
        watcher.start()
        yield
    finally:
        sys.unraisablehook = usual_hook
        _is_a_command.clear()
        signal.set_wakeup_fd(usual)
        has_ended.set()
        _watching.release()
        with reader, writer:
            writer.shutdown(socket.SHUT_WR)
            watcher.join()


def _watch(signals: socket.socket, has_ended: threading.Event, owns_process: bool) -> None:
    presses = 0
    while number := signals.recv(1):
        if number[0] != signal.SIGINT:
            continue
        presses += 1
        if presses == 1 and in_notebook():
            say("Stopping after this update.")
        elif presses == 1:
            say("\nludix: stopping. Press Ctrl-C again to leave at once.")
        elif owns_process:
            has_ended.wait(_GRACE_SECONDS)
            say("\x1b[?25h" * sys.stderr.isatty(), end="")  # the progress bar hides the cursor
            os._exit(128 + signal.SIGINT)  # files are written whole or not at all, so none is harmed


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[signal.Signals]]:
    """List the signals that would stop the program, for a loop to save and stop. Then the first goes on.

    A second Ctrl-C raises `KeyboardInterrupt` at once.
    """
    caught: list[signal.Signals] = []

    def note(number: int, frame: object) -> None:
        caught.append(signal.Signals(number))
        if caught.count(signal.SIGINT) > 1:
            raise _shortened(KeyboardInterrupt())

    # Under `nohup`, a hang-up stops nothing.
    wanted = [each for each in _STOPPING if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN]
    usual = {number: signal.signal(number, note) for number in (wanted if _in_main_thread() else ())}
    try:
        with acknowledged():
            yield caught
    finally:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if caught and caught.count(signal.SIGINT) < 2:
            _pass_on(caught[0])


def _pass_on(number: signal.Signals) -> None:
    """Let the signal do what it would have: raise, end the process, or call the program's handler."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError, AttributeError):
            stream.flush()
    if not _is_a_command.is_set():
        has_handler = callable(signal.getsignal(number))
        try:
            signal.raise_signal(number)
        except KeyboardInterrupt as interrupt:
            _shortened(interrupt)
            raise
        if has_handler:
            return
    raise SystemExit(128 + number)  # also where it is ignored, as by the first process of a container


def _shortened(interrupt: KeyboardInterrupt) -> KeyboardInterrupt:
    """Have a notebook show one line for `interrupt`, since its traceback would bury the advice."""
    if in_notebook():
        vars(interrupt)["_render_traceback_"] = lambda: ["KeyboardInterrupt"]
    return interrupt


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
