"""Ludix's games, under OpenSpiel's own tests and algorithms."""

import copy
import itertools
import json
import os
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import minimax
from open_spiel.python.observation import make_observation
from scipy.stats import chisquare

import ludix
from helpers import CAPTURE, SOME_OPTIONS, every_option, random_game
from hexrot_env.solver import Solver
from libraries.spiel_games import IN_FULL, random_states
from ludix.openspiel import load_game
from ludix_core import Batch
from symbolix_env.engine.actions import FIRST_PAIR

SECRETS = [
    {"board": "small", "variant": "grand_secret"},
    {"board": "small", "players": 3, "variant": "grand_secret", "secret_colours": True},
    {"level": "advanced", "players": 3, "cards_per_player": 2},
    IN_FULL,
]


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)
def test_its_own_simulation_passes(name, options):
    pyspiel.random_sim_test(load_game(name, **options), num_sims=3, serialize=True, verbose=False)


@pytest.mark.parametrize("task", ludix.TASKS)
def test_each_task_loads_by_its_name(task):
    game = pyspiel.load_game(task)
    assert game.game == ludix.make_game(task) == pyspiel.load_game(str(game)).game
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_parameters_are_the_options():
    given = {"level": "advanced", "special_tiles": "no", "variant": "strategy", "players": 3}
    game = pyspiel.load_game("ludix_symbolix", given)
    assert game.game == ludix.make_game("symbolix", **given | {"special_tiles": False})
    assert pickle.loads(pickle.dumps(game)).game == copy.deepcopy(game).game == game.game
    assert pyspiel.load_game("ludix_hexrot(max_card=3)").game == ludix.make_game("hexrot", max_card=3)
    for name, parameters, cause in [
        ("ludix_symbolix", {"players": 7}, "players"),
        ("ludix_symbolix", {"variant": "secret"}, "grand_secret"),
        ("symbolix-small-v0", {"variant": "grand_secret"}, "name the game symbolix"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pyspiel.load_game(name, parameters)


def test_only_a_game_with_secrets_has_imperfect_information():
    def is_imperfect(name, **options):
        return load_game(name, **options).get_type().information.name == "IMPERFECT_INFORMATION"

    assert all(is_imperfect("symbolix", **each) for each in [*SECRETS, {"secret_colours": True}])
    assert not is_imperfect("hexrot") and not is_imperfect("symbolix", level="normal")
    assert not is_imperfect("symbolix", level="advanced", variant="strategy")


def test_a_program_that_imports_it_ends_cleanly():
    assert subprocess.run([sys.executable, "-c", "import ludix.openspiel"]).returncode == 0


@pytest.mark.parametrize(("name", "options"), SOME_OPTIONS)
def test_a_game_of_the_environment_plays_alike(name, options):
    """At each chance node, exactly one outcome gives what the engine's own chance did."""
    game, state = load_game(name, **options), None
    for env in random_game(name, options, seed=3):
        known = env.game.explicit_chance.decided(env.snapshot())
        if state is None:
            state = game.new_initial_state(env.position())
            assert {step.player for step in state.full_history()} == {pyspiel.PlayerId.CHANCE}
        else:
            state.apply_action(env.history(0).actions[-1])
        if state.is_chance_node():
            assert len(state.chance_outcomes()) <= game.max_chance_outcomes() <= 63
            children = map(state.child, state.legal_actions())
            [state] = [child for child in children if child.position() == known]
        assert state.position() == known
        assert {state.action_to_string(each): each for each in state.legal_actions()} == env.legal_moves()
        for seat, agent in enumerate(env.possible_agents):
            assert state.observation_tensor(seat) == env.observe(agent)["observation"].tolist()
    assert state.is_terminal() and state.returns() == list(env.rewards.values())
    chance_nodes = sum(step.player < 0 for step in state.full_history())
    assert chance_nodes <= game.max_chance_nodes_in_history()


@pytest.mark.parametrize(
    ("name", "options", "moves"),
    [
        ("hexrot", {"max_card": 3, "copies": 3, "separate_targets": True}, 0),
        ("hexrot", {"max_card": 3, "copies": 3}, 5),
        ("symbolix", {"level": "advanced", "players": 5, "cards_per_player": 2, "variant": "strategy"}, 0),
        ("symbolix", {"level": "normal", "variant": "grand_secret"}, 4),
    ],
)
def test_chance_has_the_odds_of_the_engine(name, options, moves):
    """The deal, and a few moves of the highest legal action, leave each feature as often."""
    game, games, random = load_game(name, **options), 1500, np.random.default_rng(0)
    batch = Batch(game.game, 20 * games, 0, autoreset=False)
    for _ in range(moves):
        batch.step(batch.masks.cumsum(1).argmax(1))
    states = [game.new_initial_state() for _ in range(games)]
    for state in states:
        for move in range(moves + 1):
            if move and not state.is_terminal():
                state.apply_action(state.legal_actions()[-1])
            while state.is_chance_node():
                state.apply_action(pyspiel.sample_action(state.chance_outcomes(), random.random())[0])
    ours = np.array([state.observation_tensor(0) for state in states])
    theirs = batch.state()[:, : ours.shape[1]]
    error = np.sqrt(theirs.var(0, dtype=float) / games) + 1e-4
    assert (abs(ours.mean(0) - theirs.mean(0, dtype=float)) < 5 * error + 2 / games).all()
    assert (theirs.var(0) > 1e-3).sum() > 20


@pytest.mark.parametrize("shoe", [[1, 2, 3, 3], []], ids=["shoe", "reshuffle"])
def test_expectiminimax_gives_the_solvers_values(shoe):
    """With three turns left, the mover plays the card that it now draws, so a value may be a fraction."""
    options = {"max_card": 3, "copies": 3, "shoe_passes": 1}
    game, solver, by_value = load_game("hexrot", **options), Solver(**options), {}
    used = list((Counter([1, 2, 3] * 3) - Counter([1, 1, *shoe])).elements())
    table = {
        "game": "hexrot",
        "cards": [[1], [1]],
        "shoe": shoe,
        "used": used,
        "turns_played": 6,
        "to_move": 0,
    }
    for face, heading in itertools.product(range(20), range(2)):
        position = table | {"resting": 0, "heading": heading, "targets": [face, face]}
        by_value[solver.value(position)] = position
    assert any(0 < abs(value) < 1 for value in by_value)
    for value, position in by_value.items():
        found, _ = minimax.expectiminimax(game.new_initial_state(position), 4, None, 0)
        assert found == pytest.approx(value, abs=1e-12)


def views_of(state, seat):
    """All that a seat was shown, from the positions alone."""
    nodes = [node for node in state.node.path() if node.draw is None]
    actions = [step.action for step in state.full_history() if step.player >= 0]
    return json.dumps([actions, [node.game.view(node.states[0], seat) for node in nodes]])


@pytest.mark.parametrize("options", SECRETS)
def test_an_information_state_holds_what_its_seat_saw_and_nothing_else(options):
    """Histories that differ in one outcome have the same string exactly if the seat's views are the same."""
    game, cases = load_game("symbolix", **options), Counter()
    for seed in range(3):
        *_, last = random_states(game, seed, most=90)
        history, random = last.history(), np.random.default_rng(seed)
        for index in [at for at, step in enumerate(last.full_history()) if step.player < 0]:
            state, twin = game.new_initial_state(), game.new_initial_state()
            for at, action in enumerate(history):
                other = random.choice(twin.legal_actions()) if at == index else action
                if other not in twin.legal_actions() or twin.current_player() != state.current_player():
                    break
                state.apply_action(action), twin.apply_action(other)
                if at in (index, index + 12, len(history) - 1) and not (state.node.draw or twin.node.draw):
                    for seat in range(game.num_players()):
                        looks_alike = views_of(state, seat) == views_of(twin, seat)
                        assert looks_alike == (
                            state.information_state_string(seat) == twin.information_state_string(seat)
                        )
                        assert not looks_alike or state.observation_string(seat) == twin.observation_string(
                            seat
                        )
                        cases[looks_alike] += state.history() != twin.history()
    assert cases[True] >= 3 and cases[False] > 30


def test_an_information_state_forgets_nothing():
    game, told = load_game("symbolix", **IN_FULL), [""] * 5
    onlooker = make_observation(game, pyspiel.IIGObservationType(True, True, pyspiel.PrivateInfoType.NONE))
    for state in random_states(game, seed=0):
        now = [*map(state.information_state_string, range(4)), onlooker.string_from(state, 0)]
        assert all(map(str.startswith, now, told))
        told = now
    assert "seat 0's colour: ?" in told[4] and "own colour" not in told[4] and "own colour" in "".join(told)


@pytest.mark.parametrize("options", SECRETS)
def test_a_resampled_state_is_a_real_history_that_the_seat_cannot_tell_apart(options):
    game, random, differences = load_game("symbolix", **options), np.random.default_rng(0), 0
    for index, state in enumerate(random_states(game, seed=1)):
        if state.node.states is None or (index % 7 and not state.is_terminal()):
            continue
        seat = index % game.num_players()
        twin, replayed = state.resample_from_infostate(seat, random.random), game.new_initial_state()
        for action in twin.history():
            replayed.apply_action_with_legality_check(action)
        assert str(replayed) == str(twin) and views_of(twin, seat) == views_of(state, seat)
        assert twin.information_state_string(seat) == state.information_state_string(seat)
        # It depends on nothing else: from the twin, the same chance gives the same history.
        again = [each.resample_from_infostate(seat, lambda: 0.25).history() for each in (state, twin)]
        assert again[0] == again[1]
        differences += twin.history() != state.history()
    assert differences >= 2


def test_any_state_after_the_deal_can_be_resampled_under_any_options():
    random = np.random.default_rng(0)
    with_secrets = [each for each in every_option("symbolix") if each["variant"] == "grand_secret"]
    for seed in range(int(os.environ.get("RESAMPLED_GAMES", 12))):
        # Two games in three have cards, which a seat holds back until they can pick secret tiles.
        options = random.choice(with_secrets if seed % 3 else list(every_option("symbolix")))
        options = options | {"level": "advanced", "board": "full"} if seed % 3 else options
        game = load_game("symbolix", **options)
        for state in random_states(game, seed, most=250, holds_cards=True):
            is_eventful = state.is_chance_node() or state.is_terminal() or state.node.step >= FIRST_PAIR
            if state.node.states is None or random.random() > (0.3 if is_eventful else 0.03):
                continue
            seat = int(random.integers(game.num_players()))
            twin = state.resample_from_infostate(seat, random.random)
            assert twin.information_state_string(seat) == state.information_state_string(seat), options
            assert twin.current_player() == state.current_player()


def test_a_win_by_a_large_secret_hand_is_resampled_in_few_tries(monkeypatch):
    monkeypatch.setattr("ludix.spiel.imagining._MOST_TRIES", 60)
    options = {"players": 4, "secret_colours": True, "cards_per_player": 2}
    game = load_game("symbolix", level="advanced", variant="grand_secret", **options)
    *_, end = random_states(game, seed=692, holds_cards=True)
    for seed in range(5):
        assert end.resample_from_infostate(0, np.random.default_rng(seed).random).returns() == end.returns()


def test_resampling_draws_secrets_as_often_as_the_game_does():
    """After the same actions, games that look alike to seat 1 give the true odds of seat 0's secret."""
    position = CAPTURE | {
        "board": {"e3": "red-star", "e4": "?red-circle", "c3": "?yellow-star"},
        "colours": ["red", "orange"],
        "hands": [["orange-circle", "orange-square"], []],
    }
    game, random = load_game("symbolix", board="small", variant="grand_secret"), np.random.default_rng(0)
    jumped = game.new_initial_state(position)
    jumped.apply_action(jumped.string_to_action("e3xe5"))
    state = jumped.child(jumped.string_to_action(pyspiel.PlayerId.CHANCE, "e4: red-circle"))
    alike = [
        outcome
        for outcome in jumped.legal_actions()
        if jumped.child(outcome).information_state_string(1) == state.information_state_string(1)
    ]
    drawn = Counter(state.resample_from_infostate(1, random.random).history()[-1] for _ in range(400))
    assert sorted(drawn) == alike and len(alike) == 4  # any other would have won
    assert chisquare(list(drawn.values())).pvalue > 1e-4


@pytest.mark.parametrize("position", [None, CAPTURE])
def test_states_clone_and_serialise(position):
    game = load_game("symbolix", variant="grand_secret")
    for state in list(random_states(game, seed=0, most=30, position=position))[::3]:
        copies = [
            state.clone(),
            copy.deepcopy(state),
            pickle.loads(pickle.dumps(state)),
            game.deserialize_state(state.serialize()),
            pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[1],
        ]
        facts = (str(state), state.history(), state.information_state_string(1))
        for twin in copies:
            assert (str(twin), twin.history(), twin.information_state_string(1)) == facts
            if not twin.is_terminal():
                twin.apply_action(twin.legal_actions()[0])
        assert (str(state), state.history(), state.information_state_string(1)) == facts


def test_bad_steps_and_texts_are_refused_and_change_nothing():
    game = load_game("symbolix")
    state = game.new_initial_state(json.dumps(CAPTURE))
    for action, cause in [(0, "is illegal"), (10**6, "does not exist"), (-7, "does not exist")]:
        with pytest.raises(ValueError, match=cause):
            state.apply_action(action)
    state.apply_action(state.string_to_action("reveal a1"))
    with pytest.raises(ValueError, match="not among the outcomes"):
        state.apply_action(4)  # the red star, which is face up
    assert len(state.history()) == 1
    for text in ('{"start": null, "steps": [9]}', '{"steps": []}', pyspiel.State.serialize(state)):
        with pytest.raises(ValueError):
            game.deserialize_state(text)
    with pytest.raises(ValueError, match="takes no parameters"):
        make_observation(game, params={"planes": True})


def test_the_tensor_is_the_observation_however_it_is_asked_for():
    game = load_game("symbolix", **IN_FULL)
    *_, state = random_states(game, seed=0, most=60)
    observer = make_observation(game)
    observer.set_from(state, 2)
    tensors = [
        pyspiel.State.observation_tensor(state, 2),
        state.information_state_tensor(2),
        observer.tensor.tolist(),
    ]
    assert tensors == [state.observation_tensor(2)] * 3 and any(tensors[0])
    assert not game.get_type().provides_information_state_tensor
    assert observer.dict["hands"].shape == (6, 56)
