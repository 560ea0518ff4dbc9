"""Training runs of a few updates, in this process or another."""

import functools

import numpy as np
import torch

import ludix
from forking import Forked
from ludix.cli import main
from ludix.learners.decisions import WholeDecisions
from ludix.learners.ppo_play import Collector
from ludix.learners.settings import PPOSettings
from ludix_core.envs.seated import SeatedBatch

SMALL = {"parallel_games": 32, "horizon": 8, "minibatches": 2, "eval_games": 0, "threads": 1}
FLAGS = [word for name, value in SMALL.items() for word in (f"--{name}", str(value))]


def train(game="hexrot", **settings):
    return ludix.train(game, **SMALL | {"steps": 512, "checkpoint_every": 256, "quiet": True} | settings)


def weights(run):
    return {name: tensor.tolist() for name, tensor in ludix.read_checkpoint(run).tensors().items()}


def start(*words):
    """`ludix train`, in another process."""
    return Forked(lambda: main(["train", *FLAGS, *map(str, words)]))


class Own(torch.nn.Module):
    """A user's network: it ignores the masks, and has dropout."""

    def __init__(self, game, breaks_after=10**9):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(game.layout.size, 16), torch.nn.Dropout(0.1))
        self.policy, self.value = torch.nn.Linear(16, game.action_count), torch.nn.Linear(16, 1)
        self.calls_left = breaks_after

    def forward(self, observations, masks):
        self.calls_left -= 1
        hidden = self.body(observations) * (1 if self.calls_left > 0 else torch.nan)
        return self.policy(hidden), self.value(hidden)


def in_self_play(batch):
    """The games of `batch`, as a learner gets them."""
    seated = SeatedBatch(batch.game, len(batch))
    seated.restore(batch.snapshot())
    seated.take_tallies()
    return seated


def collector_of(batch, network, **settings):
    """PPO's collector in the games of `batch`, and a function that plays one rollout of `network`."""
    collector = Collector(in_self_play(batch), WholeDecisions, PPOSettings(**{"clock_drills": 0} | settings))
    decide = functools.partial(WholeDecisions.take, network)
    return collector, functools.partial(collector.collect, decide, np.random.default_rng(0))
