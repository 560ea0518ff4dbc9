"""The solver against a plain recursive search over the engine, and against simulated play."""

import json
from collections import Counter

import numpy as np
import pytest

import hexrot_env
import ludix
from helpers import is_over, random_game
from hexrot_env.piece import END, PLACE
from hexrot_env.solver import Solver
from ludix.agents import Turns
from ludix.agents.perfect import solver_of


class PlainSearch:
    """Expectimax over positions. `policy` plays for the seats in `fixed`; the others maximise."""

    def __init__(self, options, policy=None, fixed=()):
        self.env, self.policy, self.fixed = hexrot_env.env(**options), policy, fixed
        self.known = {}

    def value(self, position):
        mover, start = position["to_move"], 6 * position["resting"] + position["heading"]
        place, shoe = PLACE[start, position["targets"][0]], sorted(position["shoe"])
        key = str((mover, place, position["cards"], shoe, position["turns_played"]))
        if key not in self.known:
            self.env.reset(options={"position": position})
            seen, moves = self.env.last()[0], self.env.legal_moves()
            ends = PLACE[END[start], position["targets"][0]]  # sequences that end alike are searched once
            by_end = {ends[action]: action for action in moves.values()}
            by_end = {end: self.action_value(position, action) for end, action in by_end.items()}
            values = [by_end[ends[action]] for action in moves.values()]
            if mover in self.fixed:
                chances = self.policy(seen["observation"][None], seen["action_mask"][None])[0][
                    list(moves.values())
                ]
                self.known[key] = float(chances @ values / chances.sum())
            else:
                self.known[key] = max(values)
        return self.known[key]

    def action_value(self, position, action):
        mover, total = position["to_move"], 0.0
        pile = position["shoe"] or position["used"] + position["cards"][mover]
        for card, copies in Counter(pile).items():
            on_top = sorted(position["shoe"], key=lambda other: other != card)
            for seed in range(1000):  # a reshuffle cannot be stacked, so try until it gives this card
                self.env.reset(seed=seed, options={"position": position | {"shoe": on_top}})
                self.env.step(action)
                if (after := self.env.position())["cards"][mover] == [card]:
                    break
            total += (
                copies
                / len(pile)
                * (self.env.rewards[f"player_{mover}"] if is_over(self.env) else -self.value(after))
            )
        return total


@pytest.mark.parametrize(("max_card", "turns_left"), [(2, 5), (3, 4), (4, 4)])
def test_values_agree_with_plain_search_across_a_reshuffle(max_card, turns_left):
    options = {"max_card": max_card, "copies": 3}
    solver, search, starts = Solver(**options), PlainSearch(options), []
    for seed in range(200):
        start, kept = next(random_game("hexrot", options, seed)).position(), seed % 4
        start |= {"shoe": start["shoe"][:kept], "used": start["used"] + start["shoe"][kept:]}
        starts.append(start | {"turns_played": solver.game.options.turn_limit - turns_left})
    # The telling ones are those whose values depend on the cards to come.
    chancy = [start for start in starts if set(solver.action_values(start).values()) - {-1, 0, 1}]
    assert chancy or max_card == 2
    for start in chancy[: 5 - max_card] + starts[:1]:
        moves = solver.game.legal_moves(solver.game.restore(start)[0])
        for value, move in {value: move for move, value in solver.action_values(start).items()}.items():
            assert value == pytest.approx(search.action_value(start, moves[move]), abs=1e-12)
        assert solver.value(start) == pytest.approx(search.value(start), abs=1e-12)


def test_the_default_game_is_a_draw_and_with_threes_some_deals_are_lost():
    assert Solver().summary() == {"value": 0, "deals_won": 0, "deals_lost": 0}
    assert Solver(max_card=3, copies=4).summary()["deals_lost"] > 0


def test_the_chances_of_each_deal_are_those_of_the_engine():
    solver, states = (
        Solver(max_card=3, copies=3),
        hexrot_env.batch(400_000, seed=0, max_card=3, copies=3).snapshot(),
    )
    columns = (
        states["shoe_size"],
        PLACE[states["orientation"], states["targets"][:, 0]],
        *(states["rows"][:, :, 0].T - 1),
        solver.shoes.index(states["in_shoe"][:, 1:4]),
    )
    found = Counter(zip(*(column.tolist() for column in columns), strict=True))
    chances = {
        (layer.shoe_size, *index): p
        for layer, deals in solver.shoes.deals().items()
        for index, p in deals.items()
    }
    assert sum(chances.values()) == pytest.approx(1) and found.keys() <= chances.keys()
    assert (
        max(abs(found[key] - p * len(states)) / (1 + (p * len(states)) ** 0.5) for key, p in chances.items())
        < 4.5
    )


def test_perfect_play_earns_the_solvers_value():
    options = {"max_card": 3, "copies": 4}
    batch = hexrot_env.batch(6000, seed=1, autoreset=False, **options)
    agent, random, earned = ludix.load_agent("perfect", batch), np.random.default_rng(0), np.zeros(6000)
    expected = np.nanmax(agent.solver.values_of_states(batch.snapshot()), axis=1)
    while len(games := np.flatnonzero(~batch.finished)):
        earned += batch.step(agent.choose(Turns.of_batch(batch, games, random)), games)[0][:, 0]
    for games in (expected < -0.05, expected > 0.05, np.isfinite(expected)):
        errors = (earned - expected)[games]
        assert len(errors) > 100 and abs(errors.mean()) < 4 * errors.std() / len(errors) ** 0.5


def counts_cards(observations, masks):
    """An arbitrary policy that depends on every part of the observation."""
    weights = np.random.default_rng(0).normal(size=(observations.shape[1], masks.shape[1]))
    return np.exp(2 * observations @ weights) * masks


def test_exploitability_agrees_with_a_plain_best_response():
    options = {"copies": 3, "shoe_passes": 1}
    shoes, expected = Solver(**options).shoes, 0.0
    searches = [PlainSearch(options, counts_cards, fixed=[seat]) for seat in (1, 0)]
    for layer, deals in shoes.deals().items():
        for (place, card, other, shoe), chance in deals.items():
            in_shoe = Counter(dict(enumerate(shoes.of_size[layer.shoe_size][shoe].tolist(), 1)))
            used = Counter({1: 3, 2: 3}) - in_shoe - Counter([card + 1, other + 1])
            start = {
                "game": "hexrot",
                "resting": 0,
                "heading": place // 20,
                "targets": [place % 20] * 2,
                "turns_played": 0,
                "to_move": 0,
            }
            start |= {
                "cards": [[card + 1], [other + 1]],
                "shoe": list(in_shoe.elements()),
                "used": list(used.elements()),
            }
            expected += chance * (searches[0].value(start) - searches[1].value(start)) / 2
    assert 0.05 < expected < 0.95
    assert ludix.exploitability("hexrot", counts_cards, **options) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["random", "greedy", "perfect"])
def test_the_short_cuts_agree_with_asking_everywhere(name):
    game = ludix.make_game("hexrot", max_card=3, copies=3)
    solver, agent, random = solver_of(game), ludix.load_agent(name, game), np.random.default_rng(0)
    asked = solver.exploitability(lambda states: agent.probabilities(Turns(game, states, random)))
    assert ludix.exploitability(game, name) == pytest.approx(asked, abs=1e-9)
    assert (abs(asked) < 1e-9) == (name == "perfect")
    result = ludix.evaluate(game, "perfect", name, games=2000).agents[0]
    assert 2 * result.score_interval[0] - 1 <= asked  # no opponent can beat the best response


def test_greedy_plays_as_it_says():
    batch = hexrot_env.batch(3000, seed=0)
    batch.step(batch.random_actions())
    agent = ludix.load_agent("greedy", batch, seed=0)
    stated, actions = agent.probabilities(agent.turns_of(batch)), agent.act(batch)
    assert (stated[np.arange(3000), actions] > 0).all()
    assert np.abs(np.bincount(actions, minlength=30) - stated.sum(axis=0)).max() < 60
    assert ludix.evaluate("hexrot", "greedy", "random").agents[0].score > 0.7


def test_search_rarely_loses_to_perfect_play():
    assert ludix.evaluate("hexrot", "search:100", "perfect", games=20).agents[0].losses == 0


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["hexrot", "--visible-cards", 2], "one visible card"),
        (["hexrot", "--separate-targets"], "shared target"),
        (["hexrot", "--max-card", 4, "--copies", 20], "GB"),
        (["symbolix"], "only hexrot"),
        (["hexrot", "--exploit", "search"], "cannot state its action probabilities"),
    ],
)
def test_what_cannot_be_solved_is_refused_with_the_reason(cli, flags, reason):
    status, _, errors = cli("solve", *flags)
    assert status == 1 and reason in errors and errors.count("\n") == 1


def test_the_command(cli, tmp_path):
    assert json.loads(cli("solve", "hexrot", "--exploit", "perfect", "--json")[1])["exploitability"] == 0
    assert 0.9 < json.loads(cli("solve", "hexrot", "--exploit", "random", "--json")[1])["exploitability"] < 1
    start = next(random_game("hexrot", {}, 0)).position()
    (tmp_path / "start.json").write_text(json.dumps(start))
    assert json.loads(cli("solve", "hexrot", "--position", "start.json", "--json")[1])[
        "moves"
    ] == Solver().action_values(start)
    assert "0.000000  value" in cli("solve", "hexrot")[1]


def test_a_bot_is_asked_about_every_position_unless_it_declares_itself_myopic(monkeypatch):
    from hexrot_env import bots

    def greedy_at_first(bot, states, masks):
        chances = masks / masks.sum(axis=1, keepdims=True)
        return np.where(states["turns_played"][:, None] == 0, greedy(bot, states, masks), chances)

    def exploitability():
        return ludix.exploitability("hexrot", "greedy", copies=3)

    greedy, of_greedy = bots.probabilities, exploitability()
    monkeypatch.setattr(bots, "probabilities", greedy_at_first)
    assert exploitability() == of_greedy  # it is taken at its word
    monkeypatch.delattr(bots, "MYOPIC")
    assert exploitability() == pytest.approx(ludix.exploitability("hexrot", "random", copies=3))
