"""How many threads a run takes, and that they change nothing but its time."""

import contextlib
import os
import threading
from unittest import mock

import pytest
import torch

import ludix
from ludix.learners.settings import PPOSettings
from ludix.networks import modules
from ludix.networks.torch_state import training_thread
from small_runs import Own, train, weights


@pytest.mark.parametrize(
    "settings",
    [
        {"game": "symbolix", "players": 3, "parallel_games": 128, "width": 8},
        {"game": "symbolix", "algorithm": "td", "parallel_games": 128, "width": 32, "minibatches": 1},
        {"game": "hexrot", "opponents": ["self", "past", "greedy"]},
    ],
    ids=str,
)
def test_threads_never_change_the_weights(settings):
    one, *more = (weights(train(threads=threads, steps=2048, **settings)) for threads in (1, 2, 7))
    assert more == [one, one]


@pytest.mark.parametrize(
    ("omp_num_threads", "ranks", "expected"),
    [
        (None, 1, 6),
        ("2", 1, 2),
        ("64", 1, 6),
        ("4,2", 1, 4),
        ("", 1, 6),
        ("1", 2, 3),
        ("2", 2, 2),
        ("1", 8, 1),
    ],
)
def test_the_default_keeps_to_the_usable_cores_and_omp_num_threads(
    monkeypatch, omp_num_threads, ranks, expected
):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 6)  # a container's quota
    monkeypatch.delenv("OMP_NUM_THREADS")
    if omp_num_threads is not None:
        monkeypatch.setenv("OMP_NUM_THREADS", omp_num_threads)
    assert PPOSettings().threads_among(ranks) == expected and PPOSettings(threads=9).threads_among(ranks) == 9


def test_torchs_own_threads_run_only_when_asked_for_and_are_recorded(monkeypatch):
    """They spin while they wait, so they crawl beside a busy program, and they hang in a forked worker."""
    monkeypatch.delenv("OMP_NUM_THREADS")
    seen = set()

    class Watched(Own):
        def forward(self, observations, masks):
            seen.add(torch.get_num_threads())
            return super().forward(observations, masks)

    with contextlib.ExitStack() as restore:
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(3)
        run = train(network=Watched, threads=0, eval_games=2)
        ludix.benchmark("hexrot-basic-v0", ludix.load_agent(run, "hexrot", network=Watched), games=2)
        ludix.evaluate("hexrot", f"search:2:{run.folder}", "random", games=2, network=Watched)
        assert seen == {1} and torch.get_num_threads() == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    train(opponents=Watched(run.game))
    assert seen == {1}
    run = train(network=Watched, torch_threads=2)
    assert 2 in seen and "torch_threads = 2" in (run.folder / "settings.toml").read_text()


def test_every_thread_of_a_run_takes_its_device(monkeypatch):
    threads = set()

    def noting(device, count):
        threads.add(threading.get_ident())
        return training_thread(device, count)

    monkeypatch.setattr("ludix.learners.actor_learner.training_thread", noting)
    train(threads=2)
    assert threads and threading.get_ident() not in threads

    monkeypatch.setattr(torch.cuda, "device", current := mock.MagicMock())
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: contextlib.nullcontext())
    with training_thread(torch.device("cuda:1"), 1):
        current.assert_called_once_with(torch.device("cuda:1"))
        current.return_value.__enter__.assert_called_once()


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_learning_reads_from_the_device_once(algorithm):
    class Reads(torch.overrides.TorchFunctionMode):
        count = 0

        def __torch_function__(self, function, types, arguments=(), keywords=None):
            Reads.count += function.__name__ in ("item", "tolist", "cpu", "numpy", "__bool__", "__float__")
            return function(*arguments, **keywords or {})

    learner = ludix.learners.registry.ALGORITHMS[algorithm].learner_type()

    def learn(self, *arguments, usual=learner.learn):
        with Reads():
            return usual(self, *arguments)

    with mock.patch.object(learner, "learn", learn):
        train(algorithm=algorithm, steps=256, minibatches=8)
    assert Reads.count == 1


def test_copies_to_a_gpu_do_not_wait_for_it():
    with mock.patch.object(torch.Tensor, "to") as to:
        modules.to_device([1], torch.device("cuda"))
    assert to.call_args.kwargs == {"non_blocking": True}
