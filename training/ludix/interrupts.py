"""Ctrl-C: answering it at once, even while the main thread is inside compiled code or the compiler."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

_GRACE_SECONDS = 1.0  # for a process to end by itself after a second Ctrl-C
_watching = threading.Lock()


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
        if owns_process:  # a Ctrl-C that lands in a finaliser cannot be raised, and would print a traceback
            sys.unraisablehook = lambda lost: lost.exc_type is KeyboardInterrupt or usual_hook(lost)
        watcher.start()
        yield
    finally:
        sys.unraisablehook = usual_hook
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
        if presses == 1:
            _say("\nludix: stopping. Press Ctrl-C again to leave at once.\n")
        elif owns_process:
            has_ended.wait(_GRACE_SECONDS)
            _say("\x1b[?25h" * sys.stderr.isatty())  # the progress bar hides the cursor
            os._exit(128 + signal.SIGINT)  # files are written whole or not at all, so none is harmed


def _say(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):
        print(text, end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def noted_signals() -> Iterator[list[signal.Signals]]:
    """List Ctrl-C and SIGTERM, for a loop to save and stop. A second Ctrl-C raises `KeyboardInterrupt`."""
    caught: list[signal.Signals] = []

    def note(number: int, frame: object) -> None:
        caught.append(signal.Signals(number))
        if caught.count(signal.SIGINT) > 1:
            raise KeyboardInterrupt

    wanted = (signal.SIGINT, signal.SIGTERM) if _in_main_thread() else ()
    usual = {number: signal.signal(number, note) for number in wanted}
    try:
        with acknowledged():
            yield caught
    finally:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
