"""Training runs of a few updates, in this process or another."""

import subprocess
import sys
import time

import torch

import ludix

SMALL = {"parallel_games": 32, "horizon": 8, "minibatches": 2, "eval_games": 0, "threads": 1}
FLAGS = [word for name, value in SMALL.items() for word in (f"--{name}", str(value))]


def train(game="hexrot", **settings):
    return ludix.train(game, **SMALL | {"steps": 512, "checkpoint_every": 256, "quiet": True} | settings)


def weights(run):
    return {name: tensor.tolist() for name, tensor in ludix.read_checkpoint(run).tensors().items()}


def start(*words, **settings):
    return subprocess.Popen(
        [sys.executable, "-m", "ludix", "train", *FLAGS, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,  # so that no signal meant for it can reach pytest
        **settings,
    )


def wait_for(process, condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, process.kill() or process.stdout.read()
        time.sleep(0.005)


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
