"""A reward or a potential of one's own, and subclasses of the shipped games."""

import types
from unittest import mock

import numpy as np
import pytest
import torch

import hexrot_env
import ludix
import tiny_games  # noqa: F401
from ludix.agents import OtherOptionsWarning
from ludix.games import GAMES
from ludix.learners.ppo import PPO
from ludix.learners.settings import PPOSettings
from ludix.networks import build_network, default_kind
from ludix.single_agent import SeatVectorEnv
from ludix.trainer.distributed import Ranks
from ludix_core import Game
from ludix_core.envs.seated import SeatedBatch
from own_code import misere
from small_runs import metric, play, train, weights
from symbolix_env import Symbolix

LAYOUT = Symbolix().layout


def tiles(observations):
    return LAYOUT.split(observations)["hands"][:, 0].sum(1)


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_it_learns_the_reward_that_it_is_given_and_is_scored_on_the_games(algorithm):
    settings = {"algorithm": algorithm, "steps": 60_000, "parallel_games": 128, "checkpoint_every": 10**9}
    settings |= {"minibatches": 8, "opponents": "random", "eval_games": 400}
    usual, contrary = train(**settings), train(reward=misere, **settings)
    assert (
        metric(usual, "score_against/random")[-1] > 0.6 and metric(contrary, "score_against/random")[-1] < 0.3
    )
    with pytest.raises(ValueError, match="values are not the game's"):
        ludix.load_agent(f"search:8:{contrary.folder}", "hexrot")


class Worthless(torch.nn.Module):
    def __init__(self, game, seats):
        super().__init__()
        self.logits, self.seats = torch.nn.Parameter(torch.zeros(game.action_count)), seats

    def forward(self, observations, masks):
        return self.logits.expand(len(masks), -1), torch.zeros(len(masks), self.seats)


@pytest.mark.parametrize("valued_seats", [1, 2])
def test_a_transition_gets_every_reward_until_its_successor_even_across_rollouts(valued_seats):
    """A step of `recall` pays its turn's number to each seat. With λ = 0 and V = 0, that is the return."""
    batch = SeatedBatch(game := ludix.make_game("recall"), 4, 0)
    batch.use_functions(reward=lambda before, after, rewards, ended: 1.0 + before[:, :6].argmax(1))
    settings = PPOSettings(parallel_games=4, horizon=9, minibatches=1, gae_lambda=0, threads=1)
    ppo = PPO(settings, Worthless(game, valued_seats), batch, Ranks())
    expected = np.array([1 + 2, 2 + 3, 3 + 4, 4 + 5, 5 + 6, 6] if valued_seats == 1 else [1, 2, 3, 4, 5, 6])
    for _ in range(4):
        rollout = play(ppo)
        turns = rollout.observations[rollout.has_return][:, :6].argmax(1)
        assert np.array_equal(rollout.returns[rollout.has_return][:, 0], expected[turns])


def test_the_games_own_potential_as_a_function_trains_as_shaping_does():
    stock = train("symbolix-small-v0", shaping=0.25)
    assert weights(train("symbolix-small-v0", potential=stock.game.potential, shaping=0.25)) == weights(stock)
    assert weights(own := train("symbolix-small-v0", potential=tiles)) != weights(
        train("symbolix-small-v0", shaping=1)
    )
    assert own.settings.shaping == 1 and ludix.load_agent(own, "symbolix").shaping == 0


def test_a_run_resumes_exactly_and_only_with_its_reward(cli):
    whole = train(reward=misere)
    train(reward=misere, out="halves", callback=lambda row: not row["steps"])
    assert "add --reward own_code:misere" in cli("train", "hexrot", "--out", "halves", "--resume")[2]
    with pytest.raises(ValueError, match="has reward=misere and cannot resume"):
        train(reward=lambda *arrays: arrays[2], out="halves", resume=True)
    assert cli("train", "hexrot", "--out", "halves", "--resume", "--reward", "own_code:misere")[0] == 0
    assert weights("halves") == weights(whole)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"reward": lambda *arrays: 1.0}, "one for each row"),
        ({"reward": lambda *arrays: arrays[2] + np.nan}, "finite numbers"),
        ({"reward": 0.5}, "must be a function"),
        ({"potential": tiles, "algorithm": "td"}, "needs the algorithm ppo"),
        ({"potential": tiles, "shaping": 0}, "shaping above 0"),
    ],
)
def test_a_function_is_used_or_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        train(**given)


def test_gymnasium_pays_the_same_functions():
    def captures(before, after, rewards, ended):
        return tiles(after) - tiles(before)

    def episode(**functions):
        envs = SeatVectorEnv("symbolix-small-v0", 1, opponent="greedy", **functions)
        agent, rewards, ended = ludix.load_agent("tactician", envs, seed=0), [], [False]
        envs.reset(seed=0)
        while not ended[0]:
            observations, reward, ended, _, _ = envs.step(agent.act(envs))
            rewards.append(reward[0])
        assert envs.step([0])[1] == 0  # which only deals again
        return np.array(rewards), tiles(observations)[0]

    (usual, held), paid, shaped = episode(), episode(reward=captures)[0], episode(potential=tiles)[0]
    assert paid.sum() == held > 0 and shaped.sum() == usual.sum()
    assert np.array_equal(shaped[:-1], paid[:-1])


@pytest.fixture
def variant():
    def make(name="mine", parent=Symbolix, **changes):
        game_type = type(name.capitalize(), (parent,), {"name": name, **changes})
        ludix.register_game(game_type)
        return game_type

    with mock.patch.dict(GAMES), mock.patch.dict("gymnasium.registry"), mock.patch("pettingzoo.register"):
        yield make


def test_a_subclass_keeps_the_networks_and_the_agents_and_trades_checkpoints(variant):
    variant()
    run = train("mine", board="small")
    assert run.network.kind == "symbolix_afterstates" and run.settings.value_weight == 300
    assert train("mine", algorithm="td", width=32).network.kind == "symbolix_patterns"
    with pytest.warns(OtherOptionsWarning, match=r"game=mine \(trained on symbolix\)"):
        ludix.evaluate("mine", "expert", "pretrained", "search:8:expert", "tactician", games=2, board="small")
    with pytest.warns(OtherOptionsWarning, match=r"game=symbolix \(trained on mine\)"):
        assert ludix.benchmark("symbolix-small-v0", run, games=2).runs[0].caveat
    stock = train("symbolix-small-v0")
    assert train("mine", init=stock).game == run.game
    assert ludix.evaluate(run.game, ludix.load_agent(stock, "symbolix"), "greedy", games=2).agents[0].caveat
    with pytest.raises(ValueError, match="of mine, not of hexrot"):
        ludix.load_agent(run, "hexrot")
    assert default_kind(variant("turned", hexrot_env.HexRot)()) == "hexrot_places"


def rules_with_another_play():
    rules = types.ModuleType("other_rules")
    vars(rules).update(vars(Symbolix.rules) | {"play": None})
    return rules


def test_other_rules_lose_only_the_networks_that_have_the_stock_ones_built_in(variant):
    game = variant(rules=rules_with_another_play())()
    assert default_kind(game) == "symbolix_lines" and build_network(game, kind="cnn")
    with pytest.raises(ValueError, match="has the stock rules built in, and mine has others"):
        train("mine", network="symbolix_afterstates")


def test_other_moves_lose_the_redraw_that_knows_what_the_stock_ones_uncover(variant):
    assert variant().redraw is Symbolix.redraw is not Game.redraw
    assert variant("other", rules=rules_with_another_play()).redraw is Game.redraw


def test_another_layout_gets_the_perceptron_with_a_warning(variant):
    game = variant(observation=hexrot_env.HexRot.observation)()
    with pytest.warns(UserWarning, match="no network of symbolix fits mine"):
        assert default_kind(game) == "flat"
    with pytest.raises(ValueError, match="no pretrained agent for mine"):
        ludix.load_agent("pretrained", game)


@pytest.mark.parametrize(
    ("names", "advice"), [({}, "a `name` of its own"), ({"name": "new"}, "not registered")]
)
def test_an_unregistered_subclass_is_told_what_to_do(names, advice):
    game_type = type("Mine", (hexrot_env.HexRot,), names)
    for game in (game_type, game_type()):
        with pytest.raises(ValueError, match=rf"{advice}.*call ludix.register_game\(Mine\)"):
            train(game)
