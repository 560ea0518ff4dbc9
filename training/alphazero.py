"""AlphaZero with Gumbel's search, in one file: python training/alphazero.py hexrot --minutes 3

One network plays every seat. Search improves on its policy, and it learns that policy, and the returns of
the games. While it learns from the replay buffer, a copy of it plays the next games on another core.
"""

import copy
import dataclasses
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch

import ludix
from ludix.networks import policy_and_value
from ludix.scripting import checkpoint_path, rate_against_bots, read_flags
from ludix_core import Batch, Game


@dataclasses.dataclass(frozen=True)
class Settings:
    """The learning rate falls to 0 over the run."""

    games: int = 256  # played side by side
    horizon: int = 8  # the actions in each game between two copies of the network
    simulations: int = 32
    capacity: int = 2**16  # of the replay buffer, in decisions
    minibatch: int = 256
    replays: int = 12  # how often a decision is learnt from, on average
    learning_rate: float = 6e-3
    discount: float = 0.99
    td_lambda: float = 0.7  # 0 trusts the search's values alone, and 1 what came after
    value_weight: float = 2.0


class Decisions(NamedTuple):
    """What movers saw, and what the network should make of it."""

    observations: np.ndarray
    masks: np.ndarray
    policies: np.ndarray
    returns: np.ndarray  # for each seat, in turn order from the mover


class ReplayBuffer:
    """The latest decisions."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self.columns: list[np.ndarray] = []

    def add(self, new: Decisions) -> None:
        self.columns = self.columns or [
            np.zeros((self.capacity, *each.shape[1:]), each.dtype) for each in new
        ]
        rows = (self.added + np.arange(len(new.masks))) % self.capacity
        for column, entries in zip(self.columns, new, strict=True):
            column[rows] = entries
        self.added += len(rows)

    def sample(self, count: int, random: np.random.Generator) -> Decisions:
        rows = random.integers(min(self.added, self.capacity), size=count)
        return Decisions(*(column[rows] for column in self.columns))


def rotated(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Turn each row of `values`, which has a column for each seat, so that it starts at `first`."""
    seats = values.shape[1]
    return np.take_along_axis(values, (first[:, None] + np.arange(seats)) % seats, axis=1)


def self_play(batch: Batch, network: torch.nn.Module, settings: Settings, seeds: np.ndarray) -> Decisions:
    """Play one action in every game for each of `seeds`. Search sees only what the mover knows."""
    steps = []
    for seed in seeds.tolist():
        found = ludix.search(batch, network, settings.simulations, method="gumbel", explore=True, seed=seed)
        seen, movers = (batch.observations.copy(), batch.masks.copy(), found.policy), batch.seats.copy()
        rewards, ended = (each.copy() for each in batch.step(found.actions))
        steps.append((seen, movers, rotated(found.seat_values, -movers), rewards, ended))
    # Each seat's λ-return is kept under its own number, since a seat may act twice in a row.
    decisions, later = [], None
    for seen, movers, searched, rewards, ended in reversed(steps):
        followed = np.where(ended[:, None], rewards, searched if later is None else settings.discount * later)
        later = searched + settings.td_lambda * (followed - searched)
        decisions.append((*seen, rotated(later, movers).astype(np.float32)))
    return Decisions(*map(np.concatenate, zip(*decisions, strict=True)))


def loss_of(network: torch.nn.Module, sample: Decisions, settings: Settings) -> torch.Tensor:
    """The cross-entropy to the search's policy, and the error of the mover's value or of every seat's."""
    seats = sample.returns.shape[1]
    log_policy, values = policy_and_value(network, sample.observations, sample.masks, seats)
    values = values.reshape(len(values), -1)
    policies, returns = (
        torch.from_numpy(each).to(values.device) for each in (sample.policies, sample.returns)
    )
    value_loss = (values - returns[:, : values.shape[1]]).square().mean()
    return settings.value_weight * value_loss - (policies * log_policy).sum(1).mean()


def train(
    game: Game,
    network: torch.nn.Module,
    *,
    minutes: float = 5.0,
    steps: int | None = None,
    seed: int = 0,
    settings: Settings | None = None,
) -> int:
    """Train `network`, from observations and masks to logits and values. Return the actions played."""
    settings, random, start = settings or Settings(), np.random.default_rng(seed), time.monotonic()
    batch, buffer = Batch(game, settings.games, seed), ReplayBuffer(settings.capacity)
    player, symmetries = copy.deepcopy(network), game.symmetries()
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    updates = settings.replays * settings.games * settings.horizon // settings.minibatch

    def progress() -> float:
        return buffer.added / steps if steps else (time.monotonic() - start) / (60 * minutes or 1e-9)

    with ThreadPoolExecutor(1) as other_core:
        while (done := progress()) < 1:
            player.load_state_dict(network.state_dict())
            seeds = random.integers(2**31, size=settings.horizon)
            playing = other_core.submit(self_play, batch, player, settings, seeds)
            optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
            for _ in range(updates if buffer.added else 0):
                observations, masks, policies, returns = buffer.sample(settings.minibatch, random)
                seen, actions = symmetries[random.integers(len(symmetries))]
                turned = (observations.take(seen, 1), masks.take(actions, 1), policies.take(actions, 1))
                optimiser.zero_grad()
                loss_of(network, Decisions(*turned, returns), settings).backward()
                optimiser.step()
            buffer.add(playing.result())
    return buffer.added


if __name__ == "__main__":
    game, job, extras = read_flags(__doc__, out="a new file (default: runs/GAME-N.safetensors)")
    out = checkpoint_path(extras.get("out"), game)
    job.prepare()
    network = job.new_network(game)
    played = train(game, network, minutes=job.minutes, steps=job.steps, seed=job.seed)
    ludix.save_checkpoint(out, game, network, {"steps": played, "seed": job.seed})
    print(f"Saved {out} after {played:,} steps.")
    rate_against_bots(game, network, job.eval_games)
