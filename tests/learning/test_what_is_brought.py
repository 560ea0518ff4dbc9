"""What a user brings to a run is what runs: layers, frozen weights, optimisers, schedules and arguments."""

import contextlib
import dataclasses
import fractions
import functools
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numba
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

import ludix
from ludix.learners.base import Learner
from ludix.learners.registry import ALGORITHMS
from ludix.learners.settings import RunSettings
from ludix.networks import build_network, policy_and_value
from ludix_core import Batch
from small_runs import Own, metric, train, weights

GAME = ludix.make_game("hexrot")
FIRST = "checkpoints/step-000000000000.safetensors"


class Normalised(Own):
    def __init__(self, game):
        super().__init__(game)
        self.body.append(nn.BatchNorm1d(16))


class Noisy(Own):
    def forward(self, observations, masks):
        return super().forward(observations + 0.1 * torch.randn_like(observations), masks)


@pytest.mark.parametrize(
    "settings",
    [{"network": Normalised}, {"game": "symbolix-small-v0", "network": Own, "symmetries": True}],
    ids=["batch norm and dropout", "symmetries"],
)
def test_at_a_learning_rate_of_0_the_policy_does_not_move(settings):
    run = train(learning_rate=0, **settings)
    assert weights(run) == weights(run.folder / FIRST) and run.network.training
    assert max(metric(run, "kl")) < 1e-7 and metric(run, "clip_share") == [0, 0]


def test_what_was_frozen_stays_frozen_when_the_run_is_resumed_or_repeated():
    network = build_network(GAME, 8, "flat")
    network.layers[0].requires_grad_(False)
    run = train(network=network, out="run")
    runs = [ludix.train(GAME, config=run, quiet=True), train(out="run", resume=True, steps=1024)]
    first = weights(run.folder / FIRST)
    for each in runs:
        kept = {name for name, value in weights(each).items() if value == first[name]}
        assert kept == {"layers.0.weight", "layers.0.bias"}


@contextlib.contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "settings", [{"network": Own}, {"game": "symbolix", "width": 2, "threads": 2}], ids=str
)
def test_torchs_ambient_state_changes_no_result(settings):
    expected = weights(train(**settings))
    autocast = torch.autocast("cpu", dtype=torch.bfloat16)
    for ambient in (autocast, torch.no_grad(), torch.inference_mode(), default_dtype(torch.float64)):
        with ambient:
            run = train(**settings)
        assert weights(run) == expected, ambient
    with torch.device("meta"), pytest.raises(ValueError, match="default device"):
        train(**settings)


def test_the_compiled_networks_give_gradients_under_any_default_dtype():
    batch = Batch(ludix.make_game("symbolix-small-v0"), 2, 0)
    with default_dtype(torch.float64):
        network = build_network(batch.game, 2)
        policy_and_value(network, batch.observations, batch.masks)[1].sum().backward()
    assert network.cells.grad.any()


def test_a_network_that_draws_from_torchs_rng_repeats_beside_another_run_and_on_any_threads():
    def run(seed, threads):
        return weights(train(network=Noisy, seed=seed, threads=threads, steps=2048))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, (0, 1), (2, 2))) == [run(0, 1), run(1, 1)]


@dataclasses.dataclass(frozen=True, kw_only=True)
class MineSettings(RunSettings):
    algorithm = "mine"


@pytest.fixture
def register():
    """Registers a learner that fits the values to 1, with any optimiser and metrics."""

    def register(make_optimiser, metrics=dict):
        class Mine(Learner):
            def __init__(self, settings, network, batch, peers):
                super().__init__(settings, network, batch, peers)
                self.optimiser = make_optimiser(list(network.parameters()))

            def update(self, progress, random):
                def loss():
                    self.optimiser.zero_grad()
                    values = policy_and_value(self.network, self.batch.observations, self.batch.masks)[1]
                    (error := (values - 1).square().mean()).backward()
                    return error

                self.optimiser.step(loss)
                self.batch.advance(self.batch.masks.argmax(1))
                rates = {f"rate {at}": group["lr"] for at, group in enumerate(self.optimiser.param_groups)}
                return rates | metrics()

        ludix.register_learner(Mine, MineSettings)

    with mock.patch.dict(ALGORITHMS):
        yield register


def in_two_groups(optimiser, **settings):
    return lambda weights: optimiser(
        [{"params": weights[:2], "lr": 0.01}, {"params": weights[2:]}], 1, **settings
    )


OPTIMISERS = {
    "amsgrad": in_two_groups(torch.optim.Adam, amsgrad=True),
    "momentum": in_two_groups(torch.optim.SGD, momentum=0.9),
    "nadam": in_two_groups(torch.optim.NAdam),
    "lbfgs": functools.partial(torch.optim.LBFGS, max_iter=2),
}


@pytest.mark.parametrize("name", OPTIMISERS)
def test_any_optimiser_resumes_exactly_with_the_ratios_of_its_rates(register, name):
    register(OPTIMISERS[name])
    whole = train(algorithm="mine", width=4, steps=1280)
    train(algorithm="mine", width=4, steps=1280, out="run", callback=lambda row: row["steps"] < 768)
    resumed = ludix.train(GAME, out="run", resume=True, quiet=True)
    assert weights(resumed) == weights(whole) != weights(whole.folder / FIRST)
    if name != "lbfgs":
        assert metric(resumed, "rate 1") == metric(resumed, "learning_rate")
        assert metric(resumed, "rate 0") == pytest.approx([rate / 100 for rate in metric(resumed, "rate 1")])


def test_any_number_is_a_metric_and_reaches_tensorboard(register):
    numbers = [
        2,
        np.float32(2),
        np.int64(2),
        torch.tensor(2.0, requires_grad=True),
        np.full(1, 2),
        fractions.Fraction(2),
    ]
    register(torch.optim.Adam, lambda: {f"number {at}": each for at, each in enumerate(numbers)})
    run = train(algorithm="mine")
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    for name in (f"number {at}" for at in range(len(numbers))):
        assert metric(run, name) == [event.value for event in events.Scalars(name)] == [2, 2]


def test_minutes_count_no_compiling(register):
    def compile_slowly():
        @numba.extending.overload(slow := lambda: None)
        def typed():
            time.sleep(0.5)
            return lambda: None

        numba.njit(lambda: slow())()
        return {}

    register(torch.optim.Adam, compile_slowly)
    run = train(algorithm="mine", steps=256)
    assert run.seconds < 256 / metric(run, "steps_per_second")[0] - 0.4


def test_a_schedule_rises_only_to_an_end_that_was_given(cli):
    low = train(learning_rate=1e-5, entropy=0)
    assert set(metric(low, "learning_rate")) == {1e-5} and set(metric(low, "entropy_weight")) == {0}
    assert train(config=train(), learning_rate=1e-5).settings.final_learning_rate == 1e-5

    rising = train(learning_rate=1e-5, final_learning_rate=1e-4)  # which is also the usual end
    assert metric(rising, "learning_rate") == pytest.approx([1e-5, 5.5e-5])
    assert cli(*shlex.split(ludix.read_checkpoint(rising).training["command"])[1:], "--out", "again")[0] == 0
    assert weights("again") == weights(rising) == weights(ludix.train(GAME, config=rising, quiet=True))


def test_a_runs_settings_repeat_it_with_its_network(monkeypatch):
    runs = [train(), train(network=build_network(GAME, 8, "flat"))]
    monkeypatch.setitem(ludix.networks.DEFAULT_KINDS, "hexrot", ("flat",))
    for run in runs:
        assert weights(ludix.train(GAME, config=run, quiet=True)) == weights(run)
    assert type(train(config=runs[1], network=Own).network) is Own
    assert train(config=runs[1], init="pretrained").network.kind == "hexrot_places"


class Attending(nn.Module):
    def __init__(self, game, heads=1):
        super().__init__()
        self.attend = nn.MultiheadAttention(16, heads, batch_first=True)
        self.out = nn.Linear(128, game.action_count + 1)

    def forward(self, observations, masks):
        tokens = 4 * observations.view(-1, 8, 16)
        out = self.out(self.attend(tokens, tokens, tokens, need_weights=False)[0].flatten(1))
        return out[:, 1:], out[:, 0]


def test_weights_are_refused_by_a_network_that_computes_something_else():
    torch.manual_seed(0)
    run = train(network=Attending(GAME, heads=8))
    for use in (
        lambda: ludix.load_agent(run, GAME, network=Attending),
        lambda: ludix.load_agent(run, ludix.make_game("hexrot", copies=3), network=Attending),
        lambda: train(out=run, resume=True, network=Attending),
        lambda: train(init=run, network=Attending(GAME, heads=4)),
    ):
        with pytest.raises(ValueError, match="gives other outputs"):
            use()
    for same in (functools.partial(Attending, heads=8), Attending(GAME, 8).bfloat16()):
        assert ludix.load_agent(run, GAME, network=same).network.attend.num_heads == 8
    assert ludix.load_agent(train(network=Noisy), GAME, network=Noisy)  # which no probe could recognise
