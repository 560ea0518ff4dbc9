"""The learner, on games whose answers are known."""

import numpy as np
import pytest
import torch

import ludix
import tiny_games
from helpers import SOME_OPTIONS, is_over, random_game
from ludix.networks import SymbolixNetwork, build_network, policy_and_value
from ludix.networks.symbolix import action_features
from ludix_core import Batch
from small_runs import play, ppo_in
from symbolix_env.encoding.features import FEATURES, describe_state
from symbolix_env.encoding.features.columns import Lines
from symbolix_env.encoding.observation import LAYOUT

QUICK = {
    "steps": 30_000,
    "parallel_games": 64,
    "horizon": 16,
    "minibatches": 4,
    "eval_games": 0,
    "checkpoint_every": 10**9,
    "threads": 1,
    "quiet": True,
}


@pytest.mark.parametrize(
    ("root", "best_actions", "values"),
    [(0, {0: 1, 1: 0}, {0: 1, 1: 1}), (2, {2: 1, 3: 1}, {2: 0}), (4, {4: 1, 5: 1, 7: 1}, {4: 1, 6: -0.5})],
    ids=["a seat acts twice", "the loser learns", "three seats"],
)
def test_it_solves_a_tree(root, best_actions, values):
    run = ludix.train(tiny_games.Tree(root=root), entropy=0.3, final_entropy=0.05, **QUICK)
    log_policy, estimates = policy_and_value(run.network, np.eye(9, dtype=np.uint8), np.ones((9, 2), np.int8))
    assert {node: log_policy[node].argmax().item() for node in best_actions} == best_actions
    assert {node: estimates[node].item() for node in values} == pytest.approx(values, abs=0.15)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checkers' advice, and their illegal actions
def test_a_third_game_gets_the_adapters_ppo_the_arena_and_records(cli):
    import gymnasium
    from gymnasium.utils.env_checker import check_env
    from pettingzoo.test import api_test

    api_test(ludix.make_env("nim"))
    check_env(gymnasium.make("ludix/Nim-v0").unwrapped)
    run = ludix.train("nim", **QUICK)
    env = ludix.make_env("nim")
    agent = ludix.load_agent(run, env)
    for sticks in (1, 2, 3, 5, 6, 7, 9, 10):
        env.reset(options={"position": {"game": "nim", "sticks": sticks, "to_move": 0}})
        assert agent.act(env) + 1 == sticks % 4
    status, output, _ = cli(
        "eval", "nim", run.folder, "random", "--most-sticks", 10, "--record", "games.jsonl"
    )
    assert status == 0 and "options: 1,000 games" in output and len(ludix.load_records("games.jsonl")) == 1000


def test_hexrot_is_learnt(short_run):
    assert ludix.exploitability("hexrot", short_run) < 0.1


def test_symbolix_is_learnt_from_designed_features():
    longer = {"steps": 60_000, "parallel_games": 128, "minibatches": 16}
    run = ludix.train("symbolix", network="symbolix_lines", **QUICK | longer)
    assert ludix.evaluate("symbolix", run, "greedy", games=100).agents[0].score_interval[0] > 0.6


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS, ids=str)
def test_a_network_gives_each_game_the_same_alone_or_in_a_batch(name, options):
    seen = [env.last()[0] for env in random_game(name, options, 0) if not is_over(env)]
    observations, masks = (np.stack([each[key] for each in seen]) for key in ("observation", "action_mask"))
    network = build_network(ludix.make_game(name, **options))
    torch.nn.init.normal_(list(network.parameters())[-1 if name == "symbolix" else -2], std=0.1)
    together, values = policy_and_value(network, observations, masks)
    assert np.array_equal(together.exp().detach().numpy() > 0, masks == 1)
    for row in range(0, len(seen), 5):
        alone, value = policy_and_value(network, observations[row : row + 1], masks[row : row + 1])
        assert (
            torch.allclose(alone[0].exp(), together[row].exp(), atol=1e-4) and abs(value - values[row]) < 1e-4
        )


def test_the_features_of_an_action_do_not_depend_on_those_tried_before_it():
    for env in random_game(*SOME_OPTIONS[2], 1):
        observation, mask = (torch.from_numpy(part)[None] for part in env.last()[0].values())
        rows, entries, row_of_entry = action_features(observation, mask)
        if len(entries):
            last_alone = torch.zeros_like(mask).index_fill(1, entries[-1:], 1)
            assert torch.equal(action_features(observation, last_alone)[0][0], rows[row_of_entry[-1]])


def test_the_features_see_a_capture_and_the_reply():
    env = ludix.make_env("symbolix")
    board = {"e3": "red-star", "e4": "green-moon", "e6": "blue-star"}
    env.reset(
        options={
            "position": {
                "game": "symbolix",
                "board": board,
                "colours": ["red", "blue"],
                "hands": [[], []],
                "cards": [[], []],
                "to_move": 0,
            }
        }
    )
    actions, rows = describe_state(env.snapshot()[0])
    of = {move: FEATURES.split(rows[actions == action][0]) for move, action in env.legal_moves().items()}
    assert of["e3xe5"]["gain"][0] == 1.25 and of["e3-e2"]["gain"][0] == 0
    assert (
        of["e3xe5"]["next_lines"][Lines.BEST_GAIN] == 1.25 and of["e3-e2"]["next_lines"][Lines.BEST_GAIN] == 0
    )


def test_any_bytes_at_all_are_safe_for_the_symbolix_network():
    network, random = SymbolixNetwork(ludix.make_game("symbolix"), 8), np.random.default_rng(0)
    for density in (0.002, 0.02, 0.3, 1):
        observations = random.integers(256, size=(100, LAYOUT.size), dtype=np.uint8) * (
            random.random((100, LAYOUT.size)) < density
        )
        assert network(torch.from_numpy(observations), torch.ones(100, 511))[0].shape == (100, 511)
    with pytest.raises(ValueError, match="shape"):
        network(torch.zeros(2, 100), torch.ones(2, 511))


def test_a_drill_ends_only_the_decision_that_stalls_and_leaves_the_games_alone():
    game, drills = ludix.make_game("symbolix"), {"clock_drills": 1, "stalling_reward": -0.25}
    ppo = ppo_in(Batch(game, 64, seed=0), SymbolixNetwork(game, 64), horizon=16, discount=0, **drills)
    rollout = play(ppo)
    ready = rollout.flattened().take(np.flatnonzero(rollout.has_return))
    seen, returns = LAYOUT.split(ready.observations), ready.returns[:, 0]
    starts_turn, turns_left = seen["phase"][:, 0] == 1, seen["turns_left"] @ 2 ** np.arange(14)
    assert set(turns_left[starts_turn]) == {1, 2} and set(turns_left[~starts_turn]) == {100}
    stalled = returns.round(3) == -0.25
    assert stalled.sum() > 10 and (starts_turn & (ready.actions[:, 0] < 366))[stalled].all()
    assert not returns[~stalled].round(3).any() and (starts_turn & ~stalled).sum() > 50
    assert not ppo.batch.take_tallies()["games"].any() and ppo.batch.snapshot()["quiet_turns"].max() < 20


def test_drills_teach_the_best_action_to_keep_the_game_going():
    def share_that_stalls(clock_drills):
        run = ludix.train(
            "symbolix", init="pretrained", clock_drills=clock_drills, learning_rate=0.01, **QUICK
        )
        batch, agent = Batch(run.game, 400, seed=0), ludix.load_agent(run, run.game)
        for _ in range(60):
            batch.step(agent.act(batch))
        games = np.flatnonzero(batch.snapshot()["phase"] == 0)
        batch.set_positions([batch.position(game) | {"quiet_turns": 99} for game in games], games)
        rewards, done = batch.step(agent.act(batch))
        return (done & ~rewards.any(axis=1))[games].mean()

    assert share_that_stalls(0.5) < share_that_stalls(0) / 2
