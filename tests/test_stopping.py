"""Ctrl-C and running out of memory. Signals go to a process in a session of its own, never to pytest."""

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ludix
from small_runs import start, train, wait_for, weights

# Each of these would run for many minutes, so a generous wait tells a prompt exit from none.
PATIENCE = 60


def launch(program):
    # A test run in the background ignores Ctrl-C, and so would its children. The alarm ends one that hangs.
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); signal.alarm(300)\n"
    return subprocess.Popen(
        [sys.executable, "-c", start + program],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def read_until(process, words):
    lines = []
    for line in process.stdout:
        if words in line:
            return
        lines.append(line)
    pytest.fail(f"no {words!r} in: {''.join(lines)}")


def status_of(process):
    try:
        assert "Traceback" not in process.communicate(timeout=PATIENCE)[0]
    finally:
        process.kill()
    return process.returncode


def test_in_code_that_never_returns_ctrl_c_is_answered_and_a_second_one_leaves():
    process = launch("""
import numpy as np, ludix.cli
from ludix_core.compiling import compiled
@compiled
def spin(flags):
    while flags[0]:
        flags[1] += flags[flags[1] & 1]
spin(np.zeros(2, int))
ludix.cli.COMMANDS["spin"] = lambda *_: print("ready", flush=True) or spin(np.ones(2, int))
ludix.cli.main(["spin"])
""")
    read_until(process, "ready")
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    read_until(process, "Press Ctrl-C again")
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert status_of(process) == 130


def test_a_ctrl_c_that_lands_in_a_finaliser_prints_no_traceback():
    process = launch("""
import ludix.cli
class Unlucky:
    def __del__(self):
        raise KeyboardInterrupt
ludix.cli.COMMANDS["drop"] = lambda *_: Unlucky() and 0
ludix.cli.main(["drop"])
""")
    assert "Traceback" not in process.communicate()[0] and process.returncode == 0


@pytest.mark.parametrize("guide", [None, "expert"])
def test_one_ctrl_c_ends_a_long_search_in_any_program(guide):
    process = launch(f"""
import ludix, symbolix_env
ludix.search(symbolix_env.batch(1), {guide!r}, 1)
try:
    print("ready", flush=True)
    ludix.search(symbolix_env.batch(2000), {guide!r}, 200_000)
except KeyboardInterrupt:
    raise SystemExit(7)
""")
    read_until(process, "ready")
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert status_of(process) == 7


def test_a_second_ctrl_c_leaves_a_long_update_with_the_last_save_intact():
    process = start(
        "hexrot", "--out", "run", "--parallel-games", 8192, "--minibatches", 4096, "--epochs", 100
    )
    wait_for(process, Path("run/resume.safetensors").exists)
    before = weights("run/resume.safetensors")
    process.send_signal(signal.SIGINT)
    read_until(process, "Press Ctrl-C again")
    time.sleep(0.5)
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert status_of(process) == 130 and weights("run/resume.safetensors") == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on the address space")
def test_a_rollout_too_large_for_memory_gets_one_line_and_frees_its_folder():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)

    process = start("symbolix", "--out", "run", "--parallel-games", 65536, "--horizon", 32, preexec_fn=cap)
    [line] = [line for line in process.communicate()[0].splitlines() if "compiling" not in line]
    assert process.returncode == 1 and "out of memory" in line and "parallel_games" in line
    assert train(out="run").steps == 512


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_under_a_containers_limit_it_is_refused_before_the_system_kills_it(monkeypatch, algorithm):
    Path("memory.max").write_text("100000000\n")
    monkeypatch.setattr("ludix.memory._CONTAINER_LIMITS", ["memory.max"])
    with pytest.raises(ludix.TrainingError, match=r"needs over [\d.]+ GB, and there is 0.1 GB"):
        train("symbolix", algorithm=algorithm, out="run", parallel_games=65536)
    assert train(out="run").steps == 512


def test_memory_that_runs_out_in_the_first_update_frees_the_folder_too(monkeypatch):
    import torch

    with monkeypatch.context() as patch, pytest.raises(ludix.TrainingError, match="out of memory.*Nothing"):
        patch.setattr("ludix.learners.ppo.update", lambda *_: torch.empty(2**60, dtype=torch.uint8))
        train(out="run")
    assert train(out="run").steps == 512
