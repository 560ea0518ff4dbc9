"""Masked deep Q-learning against a bot, in plain torch: python training/dqn.py hexrot --minutes 2

The masks matter in three places: exploring, acting, and the best next value in the target.
"""

import copy
from typing import NamedTuple

import gymnasium
import numpy as np
import torch

from ludix.networks import logits_and_values
from ludix.scripting import Job, rate_against_bots, read_flags
from ludix_core import Game

GAMES, MINIBATCH, CAPACITY = 128, 512, 2**16
LEARNING_RATE, DISCOUNT, TARGET_RATE = 1e-3, 0.97, 0.01
FINAL_EPSILON, EXPLORING_STEPS = 0.05, 100_000


class Transitions(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    next_observations: np.ndarray
    next_masks: np.ndarray


class ReplayBuffer:
    """The last CAPACITY transitions."""

    def __init__(self) -> None:
        self.columns: list[np.ndarray] = []
        self.added = 0

    def add(self, new: Transitions) -> None:
        self.columns = self.columns or [np.zeros((CAPACITY, *each.shape[1:]), each.dtype) for each in new]
        rows = (self.added + np.arange(GAMES)) % CAPACITY
        for column, entries in zip(self.columns, new, strict=True):
            column[rows] = entries
        self.added += GAMES

    def sample(self, random: np.random.Generator) -> Transitions:
        rows = random.integers(min(self.added, CAPACITY), size=MINIBATCH)
        return Transitions(*(column[rows] for column in self.columns))


def q_values(network: torch.nn.Module, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
    """Read the network's logits as Q-values, of which an illegal action has by far the lowest."""
    legal = torch.from_numpy(masks).bool()
    return logits_and_values(network, torch.from_numpy(observations).float(), legal)[0]


def td_loss(network: torch.nn.Module, target: torch.nn.Module, batch: Transitions) -> torch.Tensor:
    """Double DQN: the network picks the next action, and its slow copy values it."""
    rows, following = np.arange(MINIBATCH), (batch.next_observations, batch.next_masks)
    with torch.no_grad():
        best_next = q_values(target, *following)[rows, q_values(network, *following).argmax(1)]
        returns = (
            torch.from_numpy(batch.rewards).float() + DISCOUNT * torch.from_numpy(~batch.ended) * best_next
        )
    taken = q_values(network, batch.observations, batch.masks)[rows, batch.actions]
    return torch.nn.functional.mse_loss(taken, returns)


def train(game: Game, job: Job, opponent: str = "greedy") -> torch.nn.Module:
    job.prepare()
    # In "SameStep" mode a finished game is dealt again at once, so every mask has a legal action.
    envs = gymnasium.make_vec(
        f"ludix/{type(game).__name__}-v0",
        GAMES,
        opponent=opponent,
        autoreset_mode="SameStep",
        on_illegal="raise",
        dtype=game.layout.dtype,  # bytes where they do, which keeps the buffer small
        **game.options.as_dict(),
    )
    network, random, buffer = (
        job.new_network(game, symbolix="symbolix_lines"),
        np.random.default_rng(job.seed),
        ReplayBuffer(),
    )
    target, optimiser = copy.deepcopy(network), torch.optim.Adam(network.parameters(), LEARNING_RATE)
    observations, info = envs.reset(seed=job.seed * GAMES)
    goes_on = job.timer()
    while goes_on(buffer.added):
        masks, epsilon = info["action_mask"], max(FINAL_EPSILON, 1 - buffer.added / EXPLORING_STEPS)
        with torch.no_grad():
            best = q_values(network, observations, masks).argmax(1).numpy()
        any_legal = ((1 + random.random(masks.shape)) * masks).argmax(1)
        actions = np.where(random.random(GAMES) < epsilon, any_legal, best)
        following, rewards, ended, _, info = envs.step(actions)
        buffer.add(Transitions(observations, masks, actions, rewards, ended, following, info["action_mask"]))
        observations = following

        optimiser.zero_grad()
        td_loss(network, target, buffer.sample(random)).backward()
        optimiser.step()
        with torch.no_grad():
            for slow, fast in zip(target.parameters(), network.parameters(), strict=True):
                slow.lerp_(fast, TARGET_RATE)
    print(f"Trained for {buffer.added:,} steps.")
    return network


if __name__ == "__main__":
    game, job, extras = read_flags(__doc__, opponent="the agent in the other seats (default: greedy)")
    rate_against_bots(game, train(game, job, **extras), job.eval_games)
