"""Training runs of a few updates, in this process or another."""

import numpy as np
import torch

import ludix
import symbolix_env
from forking import Forked
from ludix.cli import main
from ludix.learners.ppo import PPO
from ludix.learners.settings import PPOSettings
from ludix.trainer.distributed import Ranks
from ludix_core.envs.seated import SeatedBatch

SMALL = {"parallel_games": 32, "horizon": 8, "minibatches": 2, "eval_games": 0, "threads": 1}
FLAGS = [word for name, value in SMALL.items() for word in (f"--{name}", str(value))]


def train(game="hexrot", **settings):
    return ludix.train(game, **SMALL | {"steps": 512, "checkpoint_every": 256, "quiet": True} | settings)


def weights(run):
    return {
        name: tensor.flatten().view(torch.uint8).numpy().tobytes()
        for name, tensor in ludix.read_checkpoint(run).tensors().items()
    }


def start(*words):
    """`ludix train`, in another process."""
    return Forked(lambda: main(["train", *FLAGS, *map(str, words)]))


class Own(torch.nn.Module):
    """A user's network: it ignores the masks, and has dropout."""

    def __init__(self, game):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(game.layout.size, 16), torch.nn.Dropout(0.1))
        self.policy, self.value = torch.nn.Linear(16, game.action_count), torch.nn.Linear(16, 1)

    def forward(self, observations, masks):
        hidden = self.body(observations)
        return self.policy(hidden), self.value(hidden)


class Counting(ludix.Agent):
    """Its action depends on the whole game so far."""

    def __init__(self, name, game):
        super().__init__(name, game)
        self.games, self.decisions = set(), 0

    def choose(self, turns):
        self.games.update(turns.games.tolist())
        self.decisions += len(turns)
        sums = [turns.history(row).actions.sum() for row in range(len(turns))]
        return np.array(
            [mask.nonzero()[0][n % mask.sum()] for mask, n in zip(turns.masks, sums, strict=True)]
        )


def midgame(size=16, **options):
    batch = symbolix_env.batch(size, seed=0, **options)
    for _ in range(70):
        batch.step(batch.random_actions())
    return batch


def ppo_in(batch, network, **settings):
    """PPO in self-play, in the games of `batch`."""
    seated = SeatedBatch(batch.game, len(batch))
    seated.restore(batch.snapshot())
    seated.take_tallies()
    settings = {"parallel_games": len(batch), "minibatches": 1, "clock_drills": 0, "threads": 1} | settings
    return PPO(PPOSettings(learning_rate=0, **settings), network, seated, Ranks())


def play(learner, seed=0):
    """Let `learner` play a rollout, and return it."""
    learner.optimiser.param_groups[0]["lr"] = 0.0
    random = np.random.default_rng(seed)
    if learner.rollout.has_return.any():
        learner.update(0, random)
    else:
        learner.prepare(random)
    return learner.rollout


def metric(run, name):
    return [row[name] for row in ludix.read_metrics(run) if name in row]
