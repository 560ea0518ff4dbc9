"""A score means what its label says: nothing that changes it is left out, dropped or replaced."""

import csv
import json
import types

import gymnasium
import numpy as np
import pettingzoo.utils
import pytest
import torch

import hexrot_env
import ludix
import symbolix_env
from hexrot_env.engine import rules as stock_rules
from ludix.games import GAMES
from ludix_core import Batch
from small_runs import train

TASK = "hexrot-basic-v0"


def test_every_report_names_the_options_the_steps_and_the_temperature(cli):
    steps = ludix.read_checkpoint(ludix.load_agent("pretrained", "hexrot").files[0]).training["steps"]
    label = f"pretrained: {steps:,} steps of training; temperature 0.5."
    setting = {"games": 4, "temperature": 0.5, "copies": 7}
    with pytest.warns(ludix.agents.OtherOptionsWarning):
        report = ludix.evaluate("hexrot", "pretrained", "greedy", order="given", **setting)
        compared = ludix.compare("hexrot", "random", "pretrained", against="greedy", **setting)
    trial = ludix.benchmark(TASK, "pretrained", games=4, temperature=0.5)
    solve = ("solve", "hexrot", "--exploit", "pretrained", "--temperature", 0.5)
    for text in (str(report), str(compared), str(trial), cli(*solve)[1]):
        assert label in text
    assert "hexrot with copies=7" in str(report) and "given order" in str(report)
    assert "Against greedy, in hexrot with copies=7" in str(compared)
    entries = [
        report.as_dict()["agents"][0],
        json.loads(json.dumps(compared.as_dict()))["reports"][1]["agents"][0],
        trial.as_dict()["runs"][0],
        json.loads(cli(*solve, "--json")[1]),
    ]
    assert [(each["steps"], each["temperature"]) for each in entries] == [(steps, 0.5)] * 4
    assert trial.as_dict()["is_trial"] and not ludix.benchmark(TASK, "random").is_trial
    row, bot = csv.DictReader(report.as_csv().splitlines())
    assert (row["steps"], row["temperature"], row["setting"]) == (str(steps), "0.5", "hexrot with copies=7")
    assert (bot["steps"], bot["temperature"]) == ("", "0.0")


def test_a_run_that_began_from_other_weights_does_not_pass_for_a_quick_learner():
    run = train(init="pretrained")
    assert "512 steps of training, from weights with 13,205,504" in str(
        ludix.evaluate("hexrot", f"search:2:{run.folder}", "random", games=2)
    )
    ludix.save_checkpoint("bare.safetensors", "hexrot", run.network)
    assert "an unknown number of steps" in str(
        ludix.evaluate("hexrot", "bare.safetensors", "random", games=2)
    )


def uniform(observations, masks):
    return masks


def test_one_agent_never_counts_as_several_seeds():
    first, again, other = (train(seed=seed) for seed in (0, 0, 1))
    loaded = ludix.load_agent("greedy", "hexrot")
    for twins in (
        [first, other, again],
        [first, first.network],
        ["greedy", loaded],
        ["random", "Random"],
        [uniform] * 2,
    ):
        with pytest.raises(ValueError, match="cannot count as two seeds"):
            ludix.benchmark(TASK, twins, games=2)
    assert len(ludix.benchmark(TASK, first, other, games=2).runs) == 2


@pytest.mark.parametrize("name", ["pretrained", "search:8:pretrained"])
def test_a_loaded_agent_takes_a_temperature_as_its_name_does_and_stays_as_it_was(name):
    loaded = ludix.load_agent(name, "hexrot")
    by_name, once_loaded = (
        ludix.evaluate("hexrot", each, "greedy", games=60, temperature=50) for each in (name, loaded)
    )
    cold = ludix.evaluate("hexrot", loaded, "greedy", games=60)
    assert by_name == once_loaded and by_name.agents[0].score < cold.agents[0].score


def test_a_temperature_that_cannot_be_used_is_refused():
    class Mine(ludix.Agent):
        network = torch.nn.Linear(1, 1)

    with pytest.raises(ValueError, match="takes no temperature"):
        ludix.load_agent(Mine, "hexrot", temperature=1)
    for call in (ludix.collect, ludix.exploitability, ludix.exploit):
        with pytest.raises(ValueError, match="cannot be used by 'greedy'"):
            call("hexrot", "greedy", temperature=1)


@pytest.mark.parametrize("network", ["symbolix_afterstates", "cnn"])
def test_values_stay_within_the_rewards_after_shaping(network):
    run = train("symbolix", network=network, shaping=20, board="small")
    agent, batch = ludix.load_agent(run, run.game), Batch(run.game, 64, 0)
    for _ in range(20):
        batch.step(batch.random_actions())
    assert np.abs(agent.advice(agent.turns_of(batch))[1]).max() == 1
    assert np.abs(ludix.search(batch, agent, 4).values).max() <= 1


PLAYING_NEW_GAMES = [
    lambda env: train(env),
    lambda env: ludix.evaluate(env, "random", "random", games=2),
    lambda env: ludix.compare(env, "random", "random", games=2),
    lambda env: ludix.collect(env, "random", games=2),
    lambda env: ludix.exploitability(env, "greedy"),
    ludix.make_env,
]
READING_A_GAME = [
    lambda env: ludix.load_agent("greedy", env),
    lambda env: ludix.load_agent("greedy", "hexrot").act(env),
    lambda env: ludix.search(env, None, 2),
    ludix.networks.build_network,
]


def test_a_wrapper_is_refused_wherever_it_would_have_no_effect():
    plain = gymnasium.make("ludix/HexRot-v0")
    counted = gymnasium.wrappers.RecordEpisodeStatistics(plain)
    negated = gymnasium.wrappers.RecordEpisodeStatistics(
        gymnasium.wrappers.TransformReward(plain, np.negative)
    )
    counted.reset(seed=0)
    vector = gymnasium.wrappers.vector.NormalizeObservation(gymnasium.make_vec("ludix/HexRot-v0", 2))
    own = type("Own", (pettingzoo.utils.BaseWrapper,), {})(hexrot_env.env())
    for call in (*PLAYING_NEW_GAMES, *READING_A_GAME):
        call(plain)
        for env, name in ((negated, "Record|Transform"), (vector, "NormalizeObservation"), (own, "Own")):
            with pytest.raises(ValueError, match=f"({name}).* would have no effect: .*env.unwrapped"):
                call(env)
    for call in READING_A_GAME:
        call(counted)
    for call in PLAYING_NEW_GAMES:
        with pytest.raises(ValueError, match="RecordEpisodeStatistics"):
            call(counted)


@pytest.fixture
def other_rules(monkeypatch):
    """A module that Ludix cannot know to be the stock rules, and registries that are put back."""
    games, ids = dict(GAMES), dict(gymnasium.registry)
    rules = types.ModuleType(stock_rules.__name__)
    vars(rules).update(vars(stock_rules))
    monkeypatch.setattr("ludix_core.game.rule_loops", lambda *_: None)  # no game is played
    monkeypatch.delattr("pettingzoo.register", raising=False)
    yield rules
    for registry, before in ((GAMES, games), (gymnasium.registry, ids)):
        registry.clear(), registry.update(before)


def test_a_variant_replaces_no_game_no_task_and_no_id(other_rules):
    def variant(class_name, **attributes):
        return type(class_name, (hexrot_env.HexRot,), {"rules": other_rules} | attributes)

    for game_type, cause in [
        (variant("Misere"), "'hexrot' is taken"),
        (variant("Misere", name=TASK), "is taken"),
        (variant("Misere", name="HexRot"), "lower case"),
        (variant("HexRot", name="mine"), "is the id of hexrot"),
        (variant("HexRotBasic", name="mine"), "is the id of hexrot-basic-v0"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ludix.register_game(game_type)
    assert type(ludix.make_game(TASK)) is hexrot_env.HexRot and "mine" not in GAMES
    with pytest.raises(ValueError, match=r"another game than hexrot.*register_game\(Misere\)"):
        ludix.evaluate(variant("Misere")(), "random", "random")
    for _ in range(2):  # as when a notebook's cell is run again
        ludix.register_game(latest := variant("Misere", name="misere"))
    assert type(ludix.make_game("misere")) is latest


def test_a_variant_inherits_only_what_is_still_true(other_rules):
    class Misere(hexrot_env.HexRot):
        name, rules = "misere", other_rules

    class Vouched(Misere):
        solver = hexrot_env.HexRot.solver

    class Repainted(hexrot_env.HexRot):
        name = "repainted"

    class Blurred(symbolix_env.Symbolix):
        name, observation = "blurred", hexrot_env.HexRot.observation

    assert Misere().solver() is None and Misere.chance_type is None and not Misere().rules_in_brief()
    with pytest.raises(ValueError, match="not misere"):
        ludix.load_agent("perfect", Misere())
    assert Misere.bots is hexrot_env.HexRot.bots
    assert Vouched.solver is Repainted.solver is hexrot_env.HexRot.solver
    assert Blurred.images is None and len(Blurred().symmetries()) == 1 and Blurred.chance_type
    other_rules.is_legal = None
    assert type("Stricter", (hexrot_env.HexRot,), {"rules": other_rules}).bots is None
