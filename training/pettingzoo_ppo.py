"""Self-play PPO on PettingZoo's AEC interface, in one file: python training/pettingzoo_ppo.py hexrot

`train` needs only torch, and environments whose observations hold an "action_mask". One network plays every
seat. A seat may act several times in a row, so a decision's successor is that seat's own next decision.
"""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from pettingzoo import AECEnv

import ludix
from ludix.scripting import checkpoint_path, rate_against_bots, read_flags, value_weight_of


@dataclasses.dataclass(frozen=True)
class Settings:
    """The learning rate falls to 0 over the run."""

    games: int = 128  # played side by side
    horizon: int = 32  # the actions in each game between updates
    minibatches: int = 16
    learning_rate: float = 3e-3
    discount: float = 0.99
    gae_lambda: float = 0.7
    clip: float = 0.2
    entropy_weight: float = 0.05
    value_weight: float = 2.0


@dataclasses.dataclass
class Decision:
    """What a seat saw and did, and what came of it."""

    observation: np.ndarray
    mask: np.ndarray
    action: int
    log_probability: float
    value: float
    reward: float = 0.0  # all that the seat got before it next decided
    next_value: float = 0.0  # which stays 0 if the game was over by then
    successor: "Decision | None" = None  # once that has an advantage too
    advantage: float | None = None


def policy(network: torch.nn.Module, observations: Any, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Return each action's log-probability and the value, for lists of observations and masks."""
    legal = torch.from_numpy(np.stack(masks)).bool()
    logits, values = network(torch.from_numpy(np.stack(observations)).float(), legal)
    return logits.masked_fill(~legal, -1e9).log_softmax(1), values.flatten()


class Table:
    """One environment, and the last decision of each of its seats, which waits to learn what it led to."""

    def __init__(self, env: AECEnv, seed: int) -> None:
        self.env = env
        self.waiting: dict[str, Decision] = {}
        env.reset(seed=seed)

    def next_turn(self, settled: list[Decision]) -> dict[str, np.ndarray]:
        """Return what the seat to act sees. A game that is over first gives each seat its last reward."""
        while True:
            seen, reward, terminated, truncated, _ = self.env.last()
            if last := self.waiting.get(self.env.agent_selection):
                last.reward = reward
            if not (terminated or truncated):
                return seen
            if last:  # a loser never acts again, so this is its only chance to hear of it
                settled.append(self.waiting.pop(self.env.agent_selection))
            self.env.step(None)
            if not self.env.agents:
                self.env.reset()

    def play(self, decision: Decision, settled: list[Decision]) -> None:
        """Take the action, whose `decision` settles the same seat's last one."""
        if last := self.waiting.get(self.env.agent_selection):
            last.next_value, last.successor = decision.value, decision
            settled.append(last)
        self.waiting[self.env.agent_selection] = decision
        self.env.step(decision.action)


@torch.no_grad()
def collect(network: torch.nn.Module, tables: list[Table], settings: Settings) -> list[Decision]:
    """Play on at every table, and return the decisions that were settled, with their advantages."""
    settled: list[Decision] = []
    for _ in range(settings.horizon):
        turns = [table.next_turn(settled) for table in tables]
        observations, masks = (
            [seen[part].copy() for seen in turns] for part in ("observation", "action_mask")
        )
        log_policy, values = policy(network, observations, masks)
        actions = torch.multinomial(log_policy.softmax(1), 1)
        taken = (column.flatten().tolist() for column in (actions, log_policy.gather(1, actions), values))
        for table, *fields in zip(tables, observations, masks, *taken, strict=True):
            table.play(Decision(*fields), settled)
    for each in reversed(settled):  # generalised advantage estimation: a successor was settled later
        later = each.successor.advantage if each.successor else None
        target = each.reward + settings.discount * (each.next_value + settings.gae_lambda * (later or 0))
        each.advantage = target - each.value
    return settled


def update(
    network: torch.nn.Module, optimiser: torch.optim.Optimizer, settled: list[Decision], settings: Settings
) -> None:
    """Descend PPO's clipped loss, with each decision in one minibatch."""
    actions, old_log_probabilities, old_values, advantages = (
        torch.tensor([getattr(each, name) for each in settled])
        for name in ("action", "log_probability", "value", "advantage")
    )
    returns = old_values + advantages
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
    for rows in torch.randperm(len(settled)).chunk(settings.minibatches):
        chosen = [settled[row] for row in rows.tolist()]
        log_policy, values = policy(network, [d.observation for d in chosen], [d.mask for d in chosen])
        ratio = (log_policy.gather(1, actions[rows, None])[:, 0] - old_log_probabilities[rows]).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.min(ratio * advantages[rows], clipped * advantages[rows]).mean()
        value_loss = (values - returns[rows]).square().mean()
        entropy = -(log_policy.softmax(1) * log_policy).sum(1).mean()
        optimiser.zero_grad()
        (policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy).backward()
        optimiser.step()


def train(
    make_env: Callable[[], AECEnv],
    network: torch.nn.Module,
    *,
    minutes: float = 5.0,
    steps: int | None = None,
    seed: int = 0,
    settings: Settings | None = None,
) -> int:
    """Train `network`, from observations and masks to logits and values. Return the actions played."""
    settings, played, start = settings or Settings(), 0, time.monotonic()
    tables = [Table(make_env(), seed * settings.games + game) for game in range(settings.games)]
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    while (progress := played / steps if steps else (time.monotonic() - start) / (60 * minutes or 1e-9)) < 1:
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        update(network, optimiser, collect(network, tables, settings), settings)
        played += settings.games * settings.horizon
    return played


if __name__ == "__main__":
    game, job, extras = read_flags(__doc__, out="a new file (default: runs/GAME-N.safetensors)")
    out = checkpoint_path(extras.get("out"), game)
    job.prepare()
    network = job.new_network(game)
    settings = Settings(value_weight=value_weight_of(network))
    length: Any = {"minutes": job.minutes, "steps": job.steps}
    played = train(lambda: ludix.make_env(game), network, seed=job.seed, settings=settings, **length)
    ludix.save_checkpoint(out, game, network, {"steps": played, "seed": job.seed})
    print(f"Saved {out} after {played:,} steps.")
    rate_against_bots(game, network, job.eval_games)
