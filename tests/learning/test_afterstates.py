"""`symbolix_afterstates`, as an ordinary network and under PPO."""

import itertools

import numpy as np
import pytest
import torch

import ludix
import symbolix_env
from helpers import SOME_OPTIONS, is_over, random_game
from ludix.learners.minibatch import Minibatch
from ludix.learners.ppo import PPO
from ludix.networks import build_network, policy_and_value
from ludix.networks.policy import Actor, Policy
from small_runs import ppo_in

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


def scores_of(network, observations, masks, players=2):
    return Actor(network, symbolix_env.Symbolix(players=players))(observations, masks)


def evaluated(network, observations, masks, actions, players):
    return Policy(network, symbolix_env.Symbolix(players=players))(observations, masks, actions)


def midgame(size, **options):
    batch = symbolix_env.batch(size, seed=0, **options)
    for _ in range(60):
        batch.step(batch.random_actions())
    return batch


@pytest.mark.parametrize("width", [2, 32, 48])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_compiled_scores_are_torchs(options, width):
    network, (observations, masks) = noisy_network(width), seen_in(options)
    logits, values, ends = scores_of(network, observations, masks, players := options.get("players", 2))
    actions, rows = listed(masks), np.arange(len(masks))
    in_torch, _, first_values = (
        each.detach().numpy() for each in evaluated(network, observations, masks, actions, players)[:3]
    )
    learnt = (actions >= 0) & ~np.take_along_axis(ends, actions, 1)
    assert np.allclose(np.take_along_axis(logits, actions, 1)[learnt], in_torch[learnt], atol=1e-3)
    assert np.allclose(values[rows, actions[:, 0]][learnt[:, 0]], first_values[learnt[:, 0]], atol=1e-5)
    assert in_torch[learnt].std() > 0.05 and np.allclose(values[masks == 1].sum(1), 0, atol=1e-5)


def test_forward_gives_the_gradient_of_every_action():
    network, (observations, masks) = noisy_network(), seen_in(OPTIONS[2])
    goes_on = ~scores_of(network, observations, masks).is_exact.any(1)
    observations, masks = observations[goes_on], masks[goes_on]
    quick, value = policy_and_value(network, observations, masks)
    actions = listed(masks)
    plain = evaluated(
        network, observations, masks, actions, players := OPTIONS[2]["players"]
    ).logits.log_softmax(1)
    each_action = [
        evaluated(network, observations, masks, column[:, None], players).values
        for column in actions.clip(0).T
    ]
    plain_value = (plain.detach().exp() * torch.stack(each_action, 1)[:, :, 0]).sum(1)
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
        seen, mask = (part[None].astype(np.uint8) for part in env.last()[0].values())
        scores = scores_of(network, seen, mask)
        best_that_plays_on = np.where(scores.is_exact | (mask == 0), -np.inf, scores.logits).argmax()
        draws.add(
            (
                round(float(value := scores.values[0, best_that_plays_on, 0])),
                value < 0,
                scores.is_exact[0, action],
            )
        )
    assert draws == {(-1, True, True), (0, True, False), (0, False, False), (1, False, False)}


def test_logits_that_have_drifted_far_are_still_told_apart():
    network, (observations, masks) = noisy_network(), seen_in(OPTIONS[2])
    for sign in (1, -1):
        network.hidden_to_logit.data = torch.full((1, 32), sign * 100.0)
        logits, actions = scores_of(network, observations, masks).logits[0], listed(masks[:1])
        in_torch = (
            evaluated(network, observations[:1], masks[:1], actions, OPTIONS[2]["players"]).logits[0].detach()
        )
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


def test_search_improves_on_it():
    # Search follows the values, which are only noise at first.
    run = ludix.train("symbolix-small-v0", steps=40_000, eval_games=0, quiet=True)
    report = ludix.evaluate("symbolix-small-v0", f"search:30:{run.folder}", run, games=800)
    assert report.agents[0].score_interval[0] > 0.5


def test_sampled_actions_come_from_the_policy_and_stand_for_all_of_it():
    network, batch = noisy_network(noise=0.03), midgame(4000)
    batch.restore(batch.snapshot()[[0] * len(batch)])
    ppo = ppo_in(batch, network, horizon=8)
    ppo.act(step := ppo.rollout.at(0), np.random.default_rng(0))
    seen = (batch.observations[:1], batch.masks[:1])
    log_policy, value = (each[0].detach() for each in policy_and_value(network, *seen))
    policy, taken = log_policy.exp().numpy(), step.actions[:, 0]
    minibatch = Minibatch(ppo.policy, step, {}, np.zeros(4000))
    log_probabilities, entropies = minibatch.log_probabilities, minibatch.entropies
    assert (
        0.05 < policy.max() < 0.7 and np.abs(np.bincount(taken, minlength=511) / 4000 - policy).max() < 0.02
    )
    for found in (step.log_probabilities, log_probabilities.detach()):
        assert np.allclose(found, log_policy[taken], atol=1e-3)
    assert entropies.mean().item() == pytest.approx(-(policy * log_policy.numpy()).sum(), abs=0.02)
    assert np.allclose(step.state_values[:, 0], value, atol=1e-5)


def test_it_learns_by_the_clipped_loss_and_not_without_it():
    class Without(PPO):
        def loss(self, minibatch):
            return {name: term for name, term in super().loss(minibatch).items() if name != "policy_loss"}

    def score(algorithm="ppo"):
        brief = {"steps": 130_000, "eval_games": 0, "checkpoint_every": 10**9, "quiet": True}
        run = ludix.train("symbolix", algorithm=algorithm, **brief)
        assert run.network.kind == "symbolix_afterstates"
        assert ludix.read_metrics(run)[-1]["explained_variance"] > 0.3  # the values learn either way
        return ludix.evaluate("symbolix", run, "greedy", games=100).agents[0].score_interval

    assert score()[0] > 0.7
    assert score(Without)[1] < 0.4


@pytest.mark.parametrize("width", [2, 33, 512])
def test_every_width_trains_and_opens(width):
    run = ludix.train("symbolix", width=width, steps=1, parallel_games=2, horizon=8, eval_games=0, quiet=True)
    assert run.network.hidden_to_logit.any() and ludix.load_agent(run, "symbolix").network.width == width
