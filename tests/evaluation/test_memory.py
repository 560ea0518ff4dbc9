"""Agents that remember: the numbers of games, their history, and news of their end."""

import copy
import pickle
import runpy
from collections import Counter

import gymnasium
import numpy as np
import pytest

import ludix
import symbolix_env
from helpers import ROOT, SOME_OPTIONS, is_over, random_game
from ludix.table import Table
from ludix_core import Batch
from symbolix_env.tiles import COLOURS

EXAMPLE = runpy.run_path(str(ROOT / "training" / "remembering.py"))


class Diarist(ludix.Agent):
    """It plays its first legal action, and checks each history against the turns that it was given."""

    def __init__(self, game):
        super().__init__("diarist", game)
        self.open, self.ended = {}, {}

    def choose(self, turns):
        actions = turns.masks.argmax(axis=1)
        for row, (game, seat) in enumerate(zip(turns.games.tolist(), turns.seats.tolist(), strict=True)):
            history, own = turns.history(row), self.open.setdefault(game, {}).setdefault(seat, [])
            assert game not in self.ended and history.actions[history.seats == seat].tolist() == own
            assert np.array_equal(history.observations[-1], turns.observations[row])
            own.append(actions[row])
        return actions

    def games_ended(self, games, rewards):
        for game, own in zip(games.tolist(), rewards, strict=True):
            self.ended[game] = (list(self.open.pop(game)), own)


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)
def test_a_history_is_the_views_that_its_seat_had(name, options):
    seat, views, seen, moves = 1, [], [], []
    for env in random_game(name, options, 3):
        views.append(env.view(seat)), seen.append(env.observe("player_1")["observation"])
    history, moves = env.history(seat), env.record().moves
    assert [history.start, *(move.view for move in history)] == views
    assert [(move.seat, move.notation) for move in history] == [tuple(move) for move in moves]
    assert np.array_equal(history.observations, seen) and history[-2:] == list(history)[-2:]


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)
def test_two_games_that_a_seat_could_not_tell_apart_leave_it_the_same_bytes(name, options):
    compared = 0
    for seed in range(0, 180, 3):
        env, random = ludix.make_env(name, **options), np.random.default_rng(seed)
        env.reset(seed=seed)
        for _ in range(seed % 60):
            if not is_over(env):
                env.step(random.choice(list(env.legal_moves().values())))
        seat = seed % env.game.players
        env.start_from(env.snapshot())
        twin = env.resample(seat, seed)
        twin.start_from(twin.snapshot())
        for _ in range(6):
            for action in random.permutation(
                sorted({*env.legal_moves().values()} & {*twin.legal_moves().values()})
            ):
                after = copy.deepcopy(env), copy.deepcopy(twin)
                after[0].step(action), after[1].step(action)
                if after[0].view(seat) == after[1].view(seat):
                    env, twin = after
                    break
        ours, theirs = env.history(seat), twin.history(seat)
        assert ours == theirs and np.array_equal(ours.observations, theirs.observations)
        whole = [
            [(env.game.position(state), state["stream"]) for state in each._states] for each in (ours, theirs)
        ]
        assert whole[0] == whole[1]
        compared += len(ours) > 0 and env.snapshot()["stream"] != twin.snapshot()["stream"]
    assert compared > 5


@pytest.mark.parametrize(
    ("name", "options"), [("hexrot", {}), ("symbolix", {"players": 3, "quiet_limit": 5})]
)
def test_the_arena_tells_of_each_game_once_with_its_result(name, options):
    agent = Diarist(ludix.make_game(name, **options))
    report = ludix.evaluate(name, "greedy", agent, games=30, **options)
    outcomes = Counter(np.sign(rewards[seat]) for seats, rewards in agent.ended.values() for seat in seats)
    own = report.agents[1]
    assert not agent.open and 20 < len(agent.ended) <= 30
    assert (outcomes[1], outcomes[0]) == (own.wins, own.draws) and outcomes[-1] <= own.losses


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_gymnasium_opponent_hears_of_games_that_the_learner_ends_or_abandons(mode):
    agent = Diarist(ludix.make_game("hexrot"))
    envs = gymnasium.make_vec(
        "ludix/HexRot-v0", 8, opponent=[agent, "greedy"], max_episode_steps=5, autoreset_mode=mode
    )
    learner = ludix.load_agent("greedy", "hexrot", seed=0)
    envs.reset(seed=0)
    for _ in range(80):
        envs.step(learner.act(envs))
        assert len(agent.open) <= 8
    assert {str(rewards[seats[0]]) for seats, rewards in agent.ended.values()} >= {"-1.0", "nan"}


def test_act_follows_an_environment_a_batch_and_a_view():
    env, game = ludix.make_env("hexrot"), ludix.make_game("hexrot")
    agent = Diarist(game)
    env.reset(seed=0)
    while not is_over(env):
        env.step(agent.act(env))
    [(_, rewards)] = agent.ended.values()
    assert rewards.tolist() == list(env.rewards.values())
    env.reset(), env.step(agent.act(env)), env.reset()
    assert not agent.open and np.isnan(list(agent.ended.values())[-1][1]).all()

    view = gymnasium.make_vec("ludix/HexRot-v0", 4, opponent="greedy", history=True)
    view.reset(seed=0)
    for source in (Batch(game, 4, 0), view):
        agent = Diarist(game)
        for _ in range(100):
            source.step(agent.act(source))
        assert len(agent.ended) > 8 and len(agent.open) <= 4


def test_a_copy_is_another_game():
    env, agent = ludix.make_env("hexrot"), ludix.load_agent("random", "hexrot")
    env.reset(seed=0)
    [number] = agent.turns_of(env).games
    copies = (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env.resample(0, 0))
    assert len({number, *(agent.turns_of(each).games[0] for each in copies)}) == 4
    env.step(agent.act(env))
    assert agent.turns_of(env).games[0] == number


def test_a_history_that_is_not_kept_is_refused_and_never_cut_short():
    batch, agent = symbolix_env.batch(2, seed=0), ludix.load_agent("random", "symbolix")
    batch.step(batch.random_actions())
    with pytest.raises(ValueError, match="history=True"):
        agent.turns_of(batch).history(0)
    batch.reset()
    batch.step(batch.random_actions())
    turns = agent.turns_of(batch)
    assert len(turns.history(1)) == 1
    batch.reset()
    with pytest.raises(ValueError, match="has ended since"):
        turns.history(1)
    with pytest.raises(ValueError, match="bare positions"):
        pickle.loads(pickle.dumps(turns)).history(0)


def test_nothing_is_kept_for_agents_that_do_not_remember():
    batch = symbolix_env.batch(4, seed=0, autoreset=False)
    agents = [ludix.load_agent(name, batch) for name in ("tactician", "pretrained")]
    agents[1].act(batch)
    Table(batch, agents, np.tile([0, 1], (4, 1))).play(np.random.default_rng(0))
    assert batch.finished.all() and batch.move_log is None


def test_the_example_plays_the_same_games_in_the_arena_as_an_opponent_and_through_act():
    options = {"secret_colours": True}
    agent = EXAMPLE["Detective"]("detective", ludix.make_game("symbolix", **options))
    ludix.evaluate("symbolix", agent, "tactician", games=4, record="games.jsonl", **options)
    assert not agent.notes
    for record in ludix.load_records("games.jsonl"):
        seat, env = record.names.index("detective"), symbolix_env.env(**options)
        env.start_from(record)
        for mover, move in record.moves:
            assert mover != seat or agent.act(env) == env.parse_move(move)
            env.step(env.parse_move(move))
        assert not agent.notes

        view = gymnasium.make("ludix/Symbolix-v0", opponent=agent, seat=1 - seat, **options).unwrapped
        view.reset(seed=0, options={"position": record.views("all")[0]})
        for mover, move in record.moves:
            if mover != seat:
                view.step(view.as_aec().parse_move(move))
        assert view.as_aec().position() == env.position() and not agent.notes


def test_the_examples_notes_rule_out_colours_and_seldom_the_true_one():
    env, doubted = symbolix_env.env(secret_colours=True), []
    tactician = ludix.load_agent("tactician", env, seed=0)
    for seed in range(40):
        env.reset(seed=seed)
        notes = EXAMPLE["Notes"](env.game)
        while not is_over(env) and env.view(0)["colours"][1] == "?":
            notes.read(env.history(0))
            env.step(tactician.act(env))
        true = COLOURS.index(env.position()["colours"][1])
        doubted.append(np.roll(notes.passed_up[1], -true))
    of_the_true_one, *of_the_others = np.mean(doubted, axis=0)
    assert 3 * of_the_true_one < np.mean(of_the_others)
