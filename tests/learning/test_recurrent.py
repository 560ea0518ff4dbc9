"""Networks that carry a memory."""

import copy

import gymnasium
import numpy as np
import pytest
import torch

import ludix
import tiny_games  # noqa: F401
from ludix.learners.minibatch import Minibatch
from ludix.learners.sequences import packed_minibatches
from ludix.networks import build_network, policy_and_value
from ludix.playing.advice import Advisor
from ludix.playing.replay_screen import ReplayScreen
from ludix_core import Batch
from small_runs import play, ppo_in, train, weights


def noisy_gru(game):
    torch.manual_seed(0)
    network = build_network(game, 16, "gru")
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


@pytest.mark.parametrize(("remembers", "low", "high"), [(True, 0.8, 0.87), (False, 0.45, 0.55)])
def test_it_learns_a_game_that_needs_a_memory_and_its_control_cannot(remembers, low, high):
    settings = {"steps": 80_000, "parallel_games": 128, "minibatches": 8, "checkpoint_every": 10**9}
    run = train("recall", network="gru", network_args={"remembers": remembers}, **settings)
    assert low < ludix.evaluate("recall", run, "random", games=2000).agents[0].score < high


class Diary(torch.nn.Module):
    """Its memory is the sum of all that it has seen, and it checks that this is one seat's game so far."""

    memory_size = 9

    def __init__(self, game):
        super().__init__()
        self.head = torch.nn.Linear(9, 4)

    def forward(self, observations, masks, memory):
        is_blank = ~memory.any(1)  # as in a trial of the network, at any turn
        memory = memory + observations
        turns, times = observations[:, :6].argmax(1, keepdim=True), torch.arange(6)
        own_turns = (times <= turns) & (times % 2 == turns % 2)
        is_whole = (memory[:, :6] == own_turns).all(1) & (memory[:, 6:].sum(1) == 1)
        if len(memory) > 4:  # larger than a trial, a probe, or the catching up of an agent
            assert (is_whole | (is_blank & (len(memory) == 32))).all()
            Diary.whole += int((is_whole & ~is_blank).sum())
        outputs = self.head(memory)
        return outputs[:, :3], outputs[:, 3], {"memory": memory}


@pytest.mark.parametrize("opponents", [None, {"self": 1, "past": 1, "random": 1}])
def test_a_memory_holds_one_seats_game_and_nothing_else(opponents):
    Diary.whole = 0
    run = train("recall", network=Diary, opponents=opponents, horizon=11, steps=2000)
    ludix.evaluate("recall", run.network, run.network, games=20)
    assert Diary.whole > 1000


@pytest.mark.parametrize(
    "options", [{"game": "hexrot"}, {"game": "symbolix", "board": "small", "players": 3}]
)
def test_learning_unrolls_to_the_policy_that_played(options):
    game = ludix.make_game(**options)
    ppo = ppo_in(Batch(game, 16, 0), noisy_gru(game), horizon=16)
    play(ppo), play(ppo)
    flat, seen = ppo.rollout.flattened(), []
    for rows, widths in packed_minibatches(ppo.rollout, 3, np.random.default_rng(0)):
        columns = ppo.columns.read(taken := flat.take(rows))
        stored = columns["memory"].copy()
        columns["memory"][widths[0] :] = np.nan  # only the start of a sequence may be read
        found = Minibatch(ppo.policy, taken, columns, np.zeros(len(rows)), widths)
        assert np.allclose(found.log_probabilities.detach(), taken.log_probabilities, atol=1e-4)
        assert np.allclose(
            found.outputs["memory"][: widths[1]].detach(), stored[widths[0] :][: widths[1]], atol=1e-5
        )
        seen += rows.tolist()
    assert sorted(seen) == np.flatnonzero(flat.has_return).tolist() and len(widths) > 3


def test_a_gradient_reaches_back_to_the_same_seats_earlier_turns():
    game = ludix.make_game("recall")
    ppo = ppo_in(Batch(game, 4, 0), noisy_gru(game), horizon=8)
    [(rows, widths)] = packed_minibatches(play(ppo), 1, np.random.default_rng(0))
    taken = ppo.rollout.flattened().take(rows)
    found = Minibatch(ppo.policy, taken, ppo.columns.read(taken), np.zeros(len(rows)), widths)
    found.values[taken.observations[:, 4] == 1].sum().backward()  # seat 0's third turn
    by_turn = ppo.network.encoder[0].weight.grad[:, :6].any(0)
    assert by_turn.tolist() == [True, False] * 3


@pytest.mark.parametrize("opponents", [None, {"self": 1, "past": 1, "greedy": 1}])
def test_it_resumes_exactly(opponents):
    settings = {"network": "gru", "width": 8, "steps": 1536, "opponents": opponents}
    whole = train("symbolix-small-v0", **settings)
    train("symbolix-small-v0", out="halves", callback=lambda row: row["steps"] < 768, **settings)
    assert weights(ludix.train("symbolix", out="halves", resume=True, quiet=True)) == weights(whole)


def test_an_agent_gives_the_same_advice_however_it_came_to_a_position():
    env = ludix.make_env("symbolix-secret-v0")
    env.reset(seed=0)
    agent = ludix.load_agent(network := noisy_gru(env.game), env, temperature=1, seed=0)
    for _ in range(20):
        env.step(agent.act(env))
    assert len(env.legal_moves()) > 1
    kept, again = (agent.advice(agent.turns_of(env))[0] for _ in range(2))
    newcomer = ludix.load_agent(network, env)
    assert np.allclose(kept, again, atol=1e-5)
    assert np.allclose(kept, newcomer.advice(newcomer.turns_of(env))[0], atol=1e-5)
    (forgetful := copy.deepcopy(env)).start_from(env.snapshot())
    assert not np.allclose(kept, agent.advice(agent.turns_of(forgetful))[0], atol=1e-4)

    screen = ReplayScreen(env.record(), "all", Advisor(env.game, network))
    screen.overlay.name, screen.step = "agent", 20
    assert screen.frame()["advice"]["moves"][0][1] == f"{kept.max():.0%}"
    env.close(), forgetful.close()
    assert not agent._memories


def test_its_checkpoint_plays_everywhere_and_what_cannot_use_it_says_so():
    run = train(network="gru", width=8, eval_games=4)
    assert ludix.benchmark("hexrot-basic-v0", run, games=4).exploitability is None
    train(opponents={run: 1, "self": 1})
    env = gymnasium.make("ludix/HexRot-v0", opponent=run)
    env.reset(seed=0)
    table = env.unwrapped.as_aec()
    assert Advisor(run.game, run).search(table).source == "master"
    for refused in (
        lambda: ludix.search(table, run),
        lambda: ludix.load_agent(f"search:8:{run.folder}", "hexrot"),
        lambda: ludix.export_onnx("gru.onnx", "hexrot", run),
        lambda: policy_and_value(run.network, np.zeros((1, 128), np.float32), np.ones((1, 30), np.int8)),
    ):
        with pytest.raises(ValueError, match="is recurrent"):
            refused()
    with pytest.raises(ValueError, match="no history"):
        ludix.exploitability("hexrot", run)
    with pytest.raises(ValueError, match="only the algorithm ppo"):
        train(network="gru", algorithm="td")
    with pytest.raises(ValueError, match="symmetries cannot transform"):
        train("symbolix", network="gru", symmetries=True)


def test_a_network_that_keeps_its_memory_to_itself_is_told_what_to_return():
    class Silent(Diary):
        def forward(self, observations, masks, memory):
            return super().forward(observations, masks, memory)[:2]

    with pytest.raises(ValueError, match="must return a third output"):
        train("recall", network=Silent)
