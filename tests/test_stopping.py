"""Ctrl-C and running out of memory."""

import resource
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import ludix
import symbolix_env
from forking import Forked
from ludix.cli import COMMANDS, main
from ludix_core.compiling import compiled
from small_runs import FLAGS, start, train, weights


@compiled
def spin(flags):
    while flags[0]:
        flags[1] += flags[flags[1] & 1]


def press_twice(process):
    process.send(signal.SIGINT)
    process.read_until("Press Ctrl-C again")
    time.sleep(0.5)
    assert process.is_running()
    process.send(signal.SIGINT)
    status, output = process.finish()
    assert status == 130 and "Traceback" not in output


def test_in_code_that_never_returns_ctrl_c_is_answered_and_a_second_one_leaves(monkeypatch):
    spin(np.zeros(2, int))
    monkeypatch.setitem(COMMANDS, "spin", lambda *_: print("ready") or spin(np.ones(2, int)))
    process = Forked(lambda: main(["spin"]))
    process.read_until("ready")
    time.sleep(0.5)
    press_twice(process)


def test_a_ctrl_c_that_lands_in_a_finaliser_prints_no_traceback(monkeypatch):
    class Unlucky:
        def __del__(self):
            raise KeyboardInterrupt

    monkeypatch.setitem(COMMANDS, "drop", lambda *_: Unlucky() and None)
    status, output = Forked(lambda: main(["drop"])).finish()
    assert status == 0 and "Traceback" not in output


@pytest.mark.parametrize("guide", [None, "expert"])
def test_one_ctrl_c_ends_a_long_search_in_any_program(guide):
    ludix.search(symbolix_env.batch(1), guide, 1)
    process = Forked(lambda: print("ready") or ludix.search(symbolix_env.batch(2000), guide, 200_000))
    process.read_until("ready")
    time.sleep(0.7)
    process.send(signal.SIGINT)
    assert "share_long_rows" in (output := process.finish()[1]) and output.endswith("KeyboardInterrupt\n")


def test_a_second_ctrl_c_leaves_a_long_update_with_the_last_save_intact():
    process = start(
        "hexrot", "--out", "run", "--parallel-games", 1024, "--minibatches", 2048, "--epochs", 100
    )
    process.wait_for(Path("run/resume.safetensors").exists)
    before = weights("run/resume.safetensors")
    press_twice(process)
    assert weights("run/resume.safetensors") == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on the address space")
def test_a_rollout_too_large_for_memory_gets_one_line_and_frees_its_folder():
    def capped():
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2 * 10**9,) * 2)
        return main(["train", "symbolix", *FLAGS, "--out=run", "--parallel-games=4096", "--horizon=512"])

    status, output = Forked(capped).finish()
    [line] = [line for line in output.splitlines() if "compiling" not in line]
    assert status == 1 and "out of memory" in line and "parallel_games" in line
    assert train(out="run").steps == 512


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_under_a_containers_limit_it_is_refused_before_the_system_kills_it(monkeypatch, algorithm):
    Path("memory.max").write_text("100000000\n")
    monkeypatch.setattr("ludix.memory._CONTAINER_LIMITS", ["memory.max"])
    with pytest.raises(ludix.TrainingError, match=r"needs over [\d.]+ GB, and there is 0.1 GB"):
        train("symbolix", algorithm=algorithm, out="run", parallel_games=4096, horizon=128)
    assert train(out="run").steps == 512


def test_memory_that_runs_out_in_the_first_update_frees_the_folder_too(monkeypatch):
    import torch

    with monkeypatch.context() as patch, pytest.raises(ludix.TrainingError, match="out of memory.*Nothing"):
        patch.setattr("ludix.learners.ppo.PPO.learn", lambda *_: torch.empty(2**60, dtype=torch.uint8))
        train(out="run")
    assert train(out="run").steps == 512
