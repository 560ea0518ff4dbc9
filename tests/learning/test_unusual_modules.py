"""Any module that torch can run and reload trains, resumes and plays."""

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

import hexrot_env
import ludix
from small_runs import Own, train


class Squeezing(Own):
    def forward(self, observations, masks):
        return tuple(part.squeeze() for part in super().forward(observations, masks))


class Lazy(Own):
    def __init__(self, game):
        super().__init__(game)
        self.body = nn.Sequential(nn.LazyLinear(16), nn.LazyBatchNorm1d())


class Tied(Own):
    def __init__(self, game):
        super().__init__(game)
        self.alias = nn.utils.parametrizations.weight_norm(self.policy)


class Sparse(Own):
    def __init__(self, game):
        super().__init__(game)
        self.body = nn.EmbeddingBag(game.layout.size, 16, sparse=True)
        self.register_buffer("links", torch.eye(3).to_sparse())

    def forward(self, observations, masks):
        return super().forward(observations.topk(4).indices, masks)


class WithNotes(Own):
    def get_extra_state(self):
        return {"version": 2}

    def set_extra_state(self, state):
        assert state == {"version": 2}


MAKERS = {
    "compiled": lambda game: torch.compile(Own(game), backend="eager"),
    "parallel": lambda game: nn.DataParallel(Own(game)),
} | {each.__name__: each for each in (Squeezing, Lazy, Tied, Sparse, WithNotes)}


@pytest.mark.parametrize("name", MAKERS)
def test_it_trains_resumes_and_plays_one_game_as_it_plays_many(name):
    make, batch = MAKERS[name], hexrot_env.batch(20, seed=0)
    train(network=make, out="run", steps=256, opponents=["self", "past"])
    run = train(network=make, out="run", resume=True)
    expected = ludix.load_agent(run.network, batch).act(batch)
    for network in (make, Own) if name in ("compiled", "parallel") else (make,):
        loaded = ludix.load_agent(run, batch, network=network)
        assert np.array_equal(loaded.act(batch), expected) and loaded.act(batch.env(3)) == expected[3]


class Pessimist(nn.Module):
    def __init__(self, logit):
        super().__init__()
        self.logit = logit

    def forward(self, observations, masks):
        return torch.full(masks.shape, self.logit), torch.zeros(len(masks))


@pytest.mark.parametrize("temperature", [0, 1])
def test_very_low_logits_give_a_legal_action_or_the_cause(temperature):
    batch = hexrot_env.batch(50, seed=0)
    actions = ludix.load_agent(Pessimist(-1e10), batch, temperature=temperature).act(batch)
    assert batch.masks[range(50), actions].all()
    with pytest.raises(ValueError, match="no finite logit"):
        ludix.load_agent(Pessimist(-torch.inf), batch, temperature=temperature).act(batch)


class Measuring(Own):
    def forward(self, observations, masks):
        return super().forward(observations.view(len(observations), -1), masks)


class Branching(Own):
    def forward(self, observations, masks):
        return super().forward(observations * (2 if observations.sum().item() > 30 else 1), masks)


def test_an_export_serves_any_number_of_games_or_is_not_kept(tmp_path):
    batch = hexrot_env.batch(5, seed=0)
    with pytest.raises(ValueError, match="cannot export .* for any number of games"):
        ludix.export_onnx("mine.onnx", batch, Branching(batch.game))
    assert not list(tmp_path.iterdir())
    ludix.export_onnx("mine.onnx", batch, network := Measuring(batch.game))
    inputs = {"observations": batch.observations, "masks": batch.masks == 1}
    logits = onnxruntime.InferenceSession("mine.onnx").run(["logits"], inputs)[0]
    assert np.array_equal(logits.argmax(1), ludix.load_agent(network, batch).act(batch))
