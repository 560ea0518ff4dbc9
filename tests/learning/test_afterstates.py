"""`symbolix_afterstates`, as an ordinary network and under PPO."""

import itertools

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import SOME_OPTIONS, is_over, random_game
from ludix.learners.decisions import ShortlistedDecisions
from ludix.learners.ppo_play import Collector
from ludix.learners.settings import PPOSettings
from ludix.networks import AfterstateNetwork, build_network, policy_and_value
from small_runs import in_self_play, train, weights

OPTIONS = [options for name, options in SOME_OPTIONS if name == "symbolix"]


def noisy_network(width=32, noise=0.05):
    """With no weight at zero, and on the grid, where the compiled form and torch's are one function."""
    torch.manual_seed(0)
    network = build_network(symbolix_env.Symbolix(), width)
    with torch.no_grad():
        for each in network.parameters():
            each.add_(noise * torch.randn_like(each)).mul_(64).round_().div_(64)
    return network


def seen_in(options):
    games = itertools.islice(random_game("symbolix", options, 0), 0, 200, 7)
    seen = [env.last()[0] for env in games if not is_over(env)]
    observations, masks = (np.stack([each[key] for each in seen]) for key in seen[0])
    return observations.astype(np.uint8), masks


def listed(masks):
    """Each row's legal actions, padded with -1."""
    order = np.argsort(-masks, 1, kind="stable")[:, : masks.sum(1).max()]
    return np.where(np.take_along_axis(masks, order, 1), order, -1)


def midgame(size, **options):
    batch = symbolix_env.batch(size, seed=0, **options)
    for _ in range(60):
        batch.step(batch.random_actions())
    return batch


@pytest.mark.parametrize("width", [2, 32, 48])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_compiled_scores_are_torchs(options, width):
    network, (observations, masks) = noisy_network(width), seen_in(options)
    logits, values, ends = network.scorer(options.get("players", 2), 1)(observations, masks)
    actions, rows = listed(masks), np.arange(len(masks))
    in_torch, first_values = (
        each.detach().numpy() for each in network.score_listed(observations, actions, 1)
    )
    learnt = (actions >= 0) & ~np.take_along_axis(ends, actions, 1)
    assert np.allclose(np.take_along_axis(logits, actions, 1)[learnt], in_torch[learnt], atol=1e-3)
    assert np.allclose(values[rows, actions[:, 0]][learnt[:, 0]], first_values[learnt[:, 0]], atol=1e-5)
    assert in_torch[learnt].std() > 0.05 and np.allclose(values.sum(2), 0, atol=1e-5)


def test_forward_gives_the_gradient_of_every_action():
    network, (observations, masks) = noisy_network(), seen_in(OPTIONS[2])
    goes_on = ~network.scorer(1, 1)(observations, masks).ends.any(1)
    observations, masks = observations[goes_on], masks[goes_on]
    quick, value = policy_and_value(network, observations, masks)
    actions = listed(masks)
    plain = network.score_listed(observations, actions, 1)[0].log_softmax(1)
    each_action = [network.score_listed(observations, column[:, None], 1)[1] for column in actions.clip(0).T]
    plain_value = (plain.detach().exp() * torch.stack(each_action, 1)[:, :, 0].nan_to_num()).sum(1)
    losses = (
        quick[range(len(masks)), actions[:, 0]] + 30 * value.sin(),
        plain[:, 0] + 30 * plain_value.sin(),
    )
    for ours, theirs in zip(
        *(torch.autograd.grad(x.mean(), network.parameters()) for x in losses), strict=True
    ):
        assert theirs.abs().max() > 1e-4 and (ours - theirs).norm() < 0.02 * theirs.norm()


def test_a_win_comes_first_whatever_the_weights_and_a_draw_only_when_well_behind():
    env, hand = symbolix_env.env(), [f"green-{each}" for each in ("circle", "square", "triangle", "diamond")]
    position = {"game": "symbolix", "to_move": 0, "colours": ["red", "blue"], "cards": [[], []]}
    position["board"] = {"e3": "red-star", "e4": "blue-moon", "a1": "?yellow-heart"}
    network = noisy_network(noise=0.1)
    env.reset(options={"position": position | {"hands": [[*hand, "green-heart"], []]}})
    assert ludix.load_agent(network, env).act(env) == env.parse_move("e3xe5")

    env.reset(options={"position": position | {"hands": [hand, []], "quiet_turns": 99}})
    draws, head = set(), network.hidden_to_value.detach().clone()
    for scale in (-100, -0.01, 0.01, 100):
        network.hidden_to_value.data = scale * head
        action = ludix.load_agent(network, env).act(env)
        scores = network.scorer(1, 1)(*(part[None].astype(np.uint8) for part in env.last()[0].values()))
        best_that_plays_on = np.where(scores.ends, -np.inf, scores.logits).argmax()
        draws.add(
            (
                round(float(value := scores.values[0, best_that_plays_on, 0])),
                value < 0,
                scores.ends[0, action],
            )
        )
    assert draws == {(-1, True, True), (0, True, False), (0, False, False), (1, False, False)}


def test_logits_that_have_drifted_far_are_still_told_apart():
    network, (observations, masks) = noisy_network(), seen_in(OPTIONS[2])
    for sign in (1, -1):
        network.hidden_to_logit.data = torch.full((1, 32), sign * 100.0)
        logits, actions = network.scorer(1, 1)(observations, masks).logits[0], listed(masks[:1])
        in_torch = network.score_listed(observations[:1], actions, 1)[0][0].detach()
        assert in_torch.abs().min() > 20_000 and np.allclose(logits[actions[0]], in_torch, rtol=1e-4)


def test_any_bytes_at_all_are_safe():
    network, random = noisy_network(), np.random.default_rng(0)
    for density in (0.002, 0.3, 1):
        observations = random.integers(256, size=(20, 2112), dtype=np.uint8) * (
            random.random((20, 2112)) < density
        )
        logits, values = network(torch.from_numpy(observations), torch.ones(20, 511))
        (logits.logsumexp(1) + values).sum().backward()
        assert logits.shape == (20, 511)


def test_one_call_may_mix_tables_and_hold_finished_games_or_none():
    network, parts = noisy_network(), [seen_in(options) for options in OPTIONS[:3]]
    observations, masks = (np.concatenate(column) for column in zip(*parts, strict=True))
    masks[0] = 0
    values = policy_and_value(network, observations, masks)[1]
    apart = torch.cat([policy_and_value(network, *part)[1] for part in parts])
    assert torch.allclose(values[1:], apart[1:], atol=1e-6) and values[0] == 0
    for nothing in (0 * values.sum(), policy_and_value(network, observations[:0], masks[:0])[1].sum()):
        assert not any(each.any() for each in torch.autograd.grad(nothing, network.parameters()))


def test_ppo_trains_a_subclass_through_its_own_forward():
    class Scaled(AfterstateNetwork):
        def __init__(self, game):
            super().__init__(game, 32)
            self.scale = torch.nn.Parameter(torch.ones(()))

        def forward(self, observations, masks):
            logits, values = super().forward(observations, masks)
            return logits, self.scale * values

    run = train("symbolix", network=Scaled)
    assert run.network.scale != 1 and run.settings.value_weight == Scaled.ppo_defaults["value_weight"]


def test_search_improves_on_it():
    # Search follows the values, which are only noise at first.
    run = ludix.train("symbolix-small-v0", steps=40_000, eval_games=0, quiet=True)
    report = ludix.evaluate("symbolix-small-v0", f"search:30:{run.folder}", run, games=200)
    assert report.agents[0].score_interval[0] > 0.5


def test_a_shortlist_is_sampled_from_the_policy_and_stands_for_all_of_it():
    network, batch = noisy_network(noise=0.03), midgame(4000)
    batch.restore(batch.snapshot()[[0] * len(batch)])
    taken = ShortlistedDecisions.take(network.scorer(2, 1), 0.0, batch, np.random.default_rng(0))
    log_policy, value = (x[0].detach() for x in policy_and_value(network, batch.observations, batch.masks))
    policy, judged = log_policy.exp().numpy(), taken.judged_by(lambda *x: network.score_listed(*x, 1))
    assert (
        0.05 < policy.max() < 0.7
        and np.abs(np.bincount(taken.actions, minlength=511) / 4000 - policy).max() < 0.02
    )
    for found in (taken.log_probabilities, judged.log_probabilities.detach()):
        assert np.allclose(found, log_policy[taken.actions], atol=1e-3)
    assert judged.entropies.mean().item() == pytest.approx(-(policy * log_policy.numpy()).sum(), abs=0.02)
    assert np.allclose(taken.values[:, 0], value, atol=1e-5)


@pytest.mark.parametrize("shaping", [0, 0.25])
def test_every_seats_return_follows_the_next_decision_of_any_seat(shaping):
    batch, scorer = in_self_play(midgame(16, players=3)), noisy_network(noise=0).scorer(3, 1)
    settings = PPOSettings(
        parallel_games=16, horizon=200, discount=1, gae_lambda=1, clock_drills=0, shaping=shaping
    )
    movers, results, advance = [], [], batch.advance

    def decide(batch, random):
        taken = ShortlistedDecisions.take(scorer, 0.0, batch, random)
        movers.append(batch.seats.copy())
        return taken._replace(action_values=taken.values)  # so that a return is the result itself

    def noting_advance(actions):
        rewards, done = advance(actions)
        results.append(np.where(done[:, None], rewards, np.nan))
        return rewards, done

    batch.advance = noting_advance
    rollout = Collector(batch, ShortlistedDecisions, settings).collect(decide, np.random.default_rng(0))
    potentials = shaping * batch.game.potential(rollout.decisions.observations)[:, None] * [1, -0.5, -0.5]
    returns = (rollout.advantages + rollout.decisions.values + potentials)[16 * 3 :].reshape(200, 16, 3)
    result, checked = results[-1], 0
    for time in reversed(range(200)):
        result = np.where(np.isnan(results[time]), result, results[time])
        expected = np.take_along_axis(result, (movers[time][:, None] + np.arange(3)) % 3, 1)
        known = ~np.isnan(expected)
        assert np.allclose(returns[time][known], expected[known], atol=1e-4)
        checked += (expected == 1).sum()
    assert checked > 1000


def test_it_learns_by_the_clipped_loss_and_not_without_it(monkeypatch):
    def score():
        run = ludix.train("symbolix", steps=200_000, eval_games=0, checkpoint_every=10**9, quiet=True)
        assert run.network.kind == "symbolix_afterstates"
        assert ludix.read_metrics(run)[-1]["explained_variance"] > 0.3  # the values learn either way
        return ludix.evaluate("symbolix", run, "greedy", games=100).agents[0].score_interval

    assert score()[0] > 0.7
    monkeypatch.setattr("ludix.learners.ppo.clipped_loss", lambda ratio, *_: 0 * ratio.sum())
    assert score()[1] < 0.4


@pytest.mark.parametrize(
    "settings",
    [
        {"threads": 2},
        {"threads": 5, "parallel_games": 128, "players": 3, "level": "advanced"},
        {"threads": 2, "opponents": ["self", "past", "greedy"], "shaping": 0.1, "symmetries": True},
    ],
    ids=str,
)
def test_a_run_on_several_threads_resumes_exactly(settings):
    whole = train("symbolix", steps=4096, **settings)
    half = train("symbolix", steps=4096, callback=lambda row: row["steps"] < 2000, **settings)
    assert half.steps == 2048 and weights(half) != weights(whole)
    assert weights(ludix.train("symbolix", out=half, resume=True, quiet=True)) == weights(whole)


def test_a_second_thread_changes_nothing_but_the_time():
    assert weights(train("symbolix", threads=1, steps=1024)) == weights(
        train("symbolix", threads=2, steps=1024)
    )


@pytest.mark.parametrize("width", [2, 33, 2048])
def test_every_width_trains_and_opens(width):
    run = ludix.train("symbolix", width=width, steps=1, parallel_games=2, horizon=8, eval_games=0, quiet=True)
    assert run.network.hidden_to_logit.any() and ludix.load_agent(run, "symbolix").network.width == width
