"""Child processes that start at once. A new interpreter would spend seconds on importing torch."""

import ctypes
import os
import signal
import sys
import time
import traceback

import torch

# No child that a test starts needs so long, even if it has to compile.
PATIENCE = 240
OMP_PAUSE_SOFT = 1


class Forked:
    """Runs `program()` as a script would, in a session of its own, so that no signal can reach pytest."""

    def __init__(self, program):
        # A child would wait for ever on torch's OpenMP threads, which a fork does not copy. So end them.
        ctypes.CDLL(torch._C.__file__).omp_pause_resource_all(OMP_PAUSE_SOFT)
        reading, writing = os.pipe()
        self.pid, self.status = os.fork(), None
        if not self.pid:
            _run_as_script(program, writing)
        os.close(writing)
        self.output = open(reading, errors="replace")  # noqa: SIM115, PTH123

    def is_running(self):
        if self.status is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.status = os.waitstatus_to_exitcode(ended[1])
        return self.status is None

    def send(self, number):
        os.kill(self.pid, number)

    def wait_for(self, condition):
        while not condition():
            assert self.is_running(), self.output.read()
            time.sleep(0.005)

    def read_until(self, words):
        lines = []
        while words not in (line := self.output.readline()):
            assert line, f"no {words!r} in: {''.join(lines)}"
            lines.append(line)

    def finish(self):
        """Its exit status, and what it has yet to say."""
        with self.output:
            said = self.output.read()
        while self.is_running():
            time.sleep(0.005)
        return self.status, said


def _run_as_script(program, output):
    status = 1
    try:
        os.setsid()
        for descriptor in (1, 2):
            os.dup2(output, descriptor)
        sys.stdout = sys.stderr = open(output, "w", buffering=1)  # noqa: SIM115, PTH123
        sys.unraisablehook = sys.__unraisablehook__
        # Tests that run in the background ignore some signals, and so would their children.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        signal.alarm(PATIENCE)
        status = program() or 0
    except SystemExit as leaving:
        status = leaving.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(status if isinstance(status, int) else 1)
