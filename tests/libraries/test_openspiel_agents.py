"""OpenSpiel's bots, policies and learners among Ludix's agents, and the other way round."""

import runpy

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import evaluate_bots, ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.bots import uniform_random

import ludix
from helpers import ROOT, random_game
from libraries.spiel_games import IN_FULL, random_states
from ludix.openspiel import AgentBot, load_game
from ludix.scripting import Job


def test_ismcts_beats_random_under_grand_secret():
    game, random = load_game("symbolix", board="small", variant="grand_secret"), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, random), 1.0, 40, random_state=random)
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, random.uniform))
    assert ludix.evaluate(game, bot, "random", games=24).agents[0].score_interval[0] > 0.5


def test_nfsp_learns_hexrot():
    script, game = runpy.run_path(f"{ROOT}/training/openspiel_nfsp.py"), ludix.make_game("hexrot")
    learners = script["new_learners"](game, job := Job(steps=40_000))
    agent = script["AveragePolicy"](game, learners)
    before = ludix.evaluate(game, agent, "greedy", games=600).agents[0].score_interval
    script["train"](game, job, learners)
    assert ludix.evaluate(game, agent, "greedy", games=600).agents[0].score_interval[0] > before[1] + 0.1


@pytest.mark.parametrize(
    "make",
    [
        lambda game: pyspiel.make_uniform_random_bot(1, 0),
        lambda game: pyspiel.make_stateful_random_bot(game, 0, 0),
        lambda game: pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2, 3, 10, False, 0, False),
        lambda game: uniform_random.UniformRandomBot(0, np.random.RandomState(0)),
        lambda game: policy.UniformRandomPolicy(game),
        lambda game: pyspiel.UniformPolicy(),
    ],
)
def test_bots_and_policies_play_in_every_seat(make):
    game = load_game("symbolix", board="small", players=3, variant="grand_secret", quiet_limit=5)
    result = ludix.evaluate(game, make(game), "random", games=6).agents[0]
    assert result.wins + result.draws + result.losses == 6


def test_a_policy_gets_a_benchmark_and_an_exact_exploitability():
    small = {"copies": 3, "shoe_passes": 1}
    first = policy.FirstActionPolicy(load_game("hexrot", **small))

    def alike(observations, masks):
        return np.eye(masks.shape[1])[masks.argmax(1)]

    assert ludix.exploitability("hexrot", first, **small) == ludix.exploitability("hexrot", alike, **small)
    first = policy.FirstActionPolicy(pyspiel.load_game("hexrot-basic-v0"))
    ours, theirs = (ludix.benchmark("hexrot-basic-v0", agent, games=400).scores for agent in (first, alike))
    assert ours == pytest.approx(theirs, abs=0.06)


def test_a_table_of_information_states_is_refused_where_there_is_no_history():
    """It would miss every string, and fall back on uniform play without a word."""
    game = load_game("hexrot", copies=3, shoe_passes=1)
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(game)
    solver.iteration()
    assert ludix.evaluate(game, solver.average_policy(), "perfect", games=20).agents[0].losses > 0
    with pytest.raises(ValueError, match="no information state"):
        ludix.exploitability(game, solver.average_policy())


def test_a_bot_of_another_game_is_refused():
    for other in (pyspiel.load_game("kuhn_poker"), load_game("hexrot")):
        with pytest.raises(ValueError, match="not for Symbolix"):
            ludix.load_agent(policy.UniformRandomPolicy(other), "symbolix")


class Follower(pyspiel.Bot):
    """It knows the game only from what it is told."""

    def __init__(self):
        super().__init__()
        self.told, self.states = [], []

    def restart(self):
        self.told, self.heard_from = [], set()

    def inform_action(self, state, player, action):
        assert state.history() == self.told and player == state.current_player()
        self.told.append(action)
        self.heard_from.add(player)

    def provides_force_action(self):
        return True

    def force_action(self, state, action):
        assert state.history() == self.told
        self.told.append(action)

    def step(self, state):
        assert state.history() == self.told and state.current_player() not in self.heard_from
        self.states.append(state)
        return state.legal_actions()[0]


def test_a_bot_is_told_a_whole_history_that_holds_no_secret():
    bot, wrong_guesses = Follower(), 0
    agent = ludix.load_agent(bot, ludix.make_game("symbolix", **IN_FULL), seed=0)
    for moves, env in enumerate(random_game("symbolix", IN_FULL, seed=0)):
        if moves % 20 == 0 and env.legal_moves():
            agent.act(env)
            state, position = bot.states[-1], env.position()
            assert state.observation_tensor() == env.last()[0]["observation"].tolist()
            assert sum(step.player >= 0 for step in state.full_history()) == moves
            wrong_guesses += state.position()["colours"] != position["colours"]
    assert wrong_guesses >= 2


@pytest.mark.parametrize("player", [0, 1, 2])
def test_a_policy_of_one_player_meets_only_states_of_that_player_that_their_history_rebuilds(player):
    game, first_players = load_game("symbolix", board="small", players=3, quiet_limit=3), set()

    class OfOnePlayer(policy.Policy):
        def action_probabilities(self, state, player_id=None):
            own_game = pyspiel.load_game(str(state.get_game()))
            replayed = own_game.new_initial_state()
            for action in state.history():
                replayed.apply_action(action)
            for each in (state, replayed, own_game.deserialize_state(state.serialize())):
                assert each.current_player() == player
                assert each.observation_tensor(player) == state.observation_tensor()
            first_players.add(own_game.first_player)
            return {state.legal_actions()[0]: 1.0}

    ludix.evaluate(game, OfOnePlayer(game, player), "random", games=3)
    assert first_players == {0, 1, 2}


def test_an_agent_plays_as_a_bot():
    game = pyspiel.load_game("symbolix-small-v0")
    bots = [AgentBot("tactician", game, seed=0), pyspiel.make_uniform_random_bot(1, 0)]
    assert (
        np.mean([pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)[0] for seed in range(30)]) > 0.7
    )
    game, random = pyspiel.load_game("ludix_hexrot"), np.random.RandomState(0)
    bots = [AgentBot("greedy", game, seed=0), AgentBot("perfect", game, seed=0)]
    returns = [evaluate_bots.evaluate_bots(game.new_initial_state(), bots, random)[1] for _ in range(30)]
    assert min(returns) >= 0 and sum(returns) > 15


class Remembering(ludix.Agent):
    def __init__(self, name, game):
        super().__init__(name, game)
        self.seen, self.ended = [], []

    def choose(self, turns):
        self.seen.append(
            (turns.games[0], len(turns.history(0)), self.game.position(turns.imagined_states[0]))
        )
        return turns.masks.argmax(1)

    def games_ended(self, games, rewards):
        self.ended += games.tolist()


def test_an_agent_as_a_bot_has_its_history_and_no_secret():
    game = load_game("symbolix", **IN_FULL)
    states = [state for state in random_states(game, seed=0, most=80) if state.current_player() >= 0]
    bot = AgentBot(Remembering, game)
    for state in states:
        bot.step(state)
    numbers, lengths, _ = zip(*bot.agent.seen, strict=True)
    assert len(set(numbers)) == 1 and lengths == tuple(range(len(states))) and not bot.agent.ended
    twin = states[-1].resample_from_infostate(states[-1].current_player(), lambda: 0.5)
    assert str(twin) != str(states[-1])
    for state in (twin, states[-1]):
        bot.agent.seed(0)
        bot.step(state)
    assert bot.agent.seen[-1][1:] == bot.agent.seen[-2][1:] and bot.agent.ended[0] == numbers[0]
