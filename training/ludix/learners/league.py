"""A learner's games against opponents: itself, its own past checkpoints, and any other agents."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.agents import Agent
from ludix.agents.names import PAST
from ludix.agents.network import NetworkAgent
from ludix.arena.statistics import shares
from ludix.learners import saving
from ludix.learners.base import Snapshot, Tensors
from ludix.networks.modules import copy_of, weights_of
from ludix.table import OUTSIDER, Table
from ludix_core import Batch
from ludix_core.checks import cumulative_shares

MOST_PAST, _MOST_DEALS = 32, 2000


class PastSelves:
    """A run's earlier checkpoints, of which two play at a time.

    Each network at the table costs a pass of its own. So new games all meet the same one, and once the games
    against the other have ended, that one is drawn afresh and takes over.
    """

    def __init__(self, network: nn.Module, batch: Batch) -> None:
        self.agents = [
            NetworkAgent(PAST, batch.game, copy_of(network).requires_grad_(False), temperature=1)
            for _ in range(2)
        ]
        self.playing, self.newest = np.zeros(2, np.int64), 0  # the agents' steps, and which meets new games
        self.pool: dict[int, Tensors] = {}
        self.add(0, network)

    def add(self, steps: int, network: nn.Module) -> None:
        """Keep the weights of `network`. A full pool drops one from where they lie closest together."""
        if len(self.pool) == MOST_PAST:
            kept = np.array(list(self.pool))
            del self.pool[int(kept[1 + np.argmin(kept[2:] - kept[:-2])])]
        self.pool[steps] = weights_of(network)

    def change_over(self, random: np.random.Generator) -> None:
        """Give the idle agent a checkpoint from the pool, and let it meet the new games."""
        self.newest, steps = 1 - self.newest, int(random.choice(list(self.pool)))
        self.playing[self.newest] = steps
        self.agents[self.newest].network.load_state_dict(self.pool[steps])


class League:
    """Games that always wait for the learner. It has one random seat of each, and the others draw by weight.

    Args:
        batch: The games. It must not deal finished games again by itself.
        opponents: For each opponent's name, its weight and its agent. "self" and "past" have no agent.
        network: The learner's network.
        random: The chance of the first games' seating and opponents.
    """

    def __init__(
        self,
        batch: Batch,
        opponents: Mapping[str, tuple[float, Agent | None]],
        network: nn.Module,
        random: np.random.Generator,
    ) -> None:
        self.batch, self.names = batch, list(opponents)
        self._shares = cumulative_shares("opponents", (weight for weight, _ in opponents.values()))
        self.past = PastSelves(network, batch) if PAST in opponents else None
        agents: list[Agent] = list(self.past.agents) if self.past else []
        self._agent_of = np.full(len(opponents), OUTSIDER)  # each opponent's index at the table
        for index, (_, agent) in enumerate(opponents.values()):
            if agent is not None:
                self._agent_of[index] = len(agents)
                agents.append(agent)
        shape = (len(batch), batch.game.players)
        self.table = Table(batch, agents, np.full(shape, OUTSIDER))
        self.learners = np.zeros(len(batch), np.int64)  # the seat that is the learner's whatever is drawn
        self.drawn = np.zeros(shape, np.int64)  # the opponent at each other seat, and -1 at that one
        self.lengths = np.zeros(len(batch), np.int64)
        self._clear_counts()
        self._deal(np.arange(len(batch)), random)

    def _clear_counts(self) -> None:
        self._ended: list[tuple[np.ndarray, ...]] = []

    def step(self, actions: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Play the learner's `actions` and the replies, and deal again the games that ended.

        Returns:
            Each seat's reward in each game, and whether each game has just ended.
        """
        rewards = self.batch.step(actions)[0]
        self.lengths += 1
        rewards += self.table.play(random, watch=self._count_moves)
        done = self.batch.finished
        self._count_results(np.flatnonzero(done), rewards)
        self._deal(np.flatnonzero(done), random)
        return rewards, done

    def _deal(self, games: np.ndarray, random: np.random.Generator) -> None:
        """Deal and play up to the learner's first turn; again, where a game ends before that."""
        for _ in range(_MOST_DEALS):
            if not len(games):
                return
            self.batch.reset(games=games)
            self._seat(games, random)
            rewards = self.table.play(random, games, self._count_moves)
            games = games[self.batch.finished[games]]
            self._count_results(games, rewards)
        raise ValueError(f"{_MOST_DEALS:,} games in a row ended before the learner's first turn")

    def _seat(self, games: np.ndarray, random: np.random.Generator) -> None:
        players, seated = self.batch.game.players, self.table.seated
        if self.past:
            self._agent_of[self.names.index(PAST)] = self.past.newest
        drawn = self._shares.searchsorted(random.random((len(games), players)), side="right")
        self.learners[games], self.lengths[games] = random.integers(players, size=len(games)), 0
        self.drawn[games], seated[games] = drawn, self._agent_of[drawn]
        self.drawn[games, self.learners[games]], seated[games, self.learners[games]] = -1, OUTSIDER

    def _count_moves(self, games: np.ndarray, actions: np.ndarray) -> None:
        self.lengths[games] += 1

    def _count_results(self, games: np.ndarray, rewards: np.ndarray) -> None:
        scores = shares(rewards[games])[np.arange(len(games)), self.learners[games]]
        self._ended.append((scores, self.drawn[games], self.lengths[games], ~rewards[games].any(axis=1)))

    def end_update(self, random: np.random.Generator) -> dict[str, Any]:
        """Return the metrics of the games that ended in this update, and get ready for the next."""
        if self.past and not (self.table.seated == 1 - self.past.newest).any():
            self.past.change_over(random)
        scores, drawn, lengths, is_draw = map(np.concatenate, zip(*self._ended, strict=True))
        self._clear_counts()
        against = {name: scores[(drawn == index).any(axis=1)] for index, name in enumerate(self.names)}
        found = {"game_length": lengths, "draw_share": is_draw}
        found |= {f"score_against/{name}": own for name, own in against.items()}
        return {name: float(values.mean()) if len(values) else None for name, values in found.items()}

    def _seating(self) -> dict[str, np.ndarray]:
        seating = {"learners": self.learners, "drawn": self.drawn, "seated": self.table.seated}
        return seating | {"lengths": self.lengths}

    def state(self, rank: int) -> Snapshot:
        """Return who sits where, which checkpoints are past, and the games' moves if they are kept."""
        arrays = self._seating()
        if past := self.past:
            arrays |= {"playing": past.playing, "newest": np.array(past.newest)}
        tensors: Snapshot = {
            f"rank{rank}/league/{name}": torch.tensor(array) for name, array in arrays.items()
        }
        if past:
            tensors["league/pool"] = torch.tensor(list(past.pool))
        return tensors | saving.history_tensors(f"rank{rank}/league/", self.batch)

    def restore(self, rank: int, saved: Tensors, weights_at: Callable[[int], Tensors]) -> None:
        """Undo `state`, once the learner has restored the games. `weights_at(steps)` reads a checkpoint."""
        prefix, past = f"rank{rank}/league/", self.past
        self._clear_counts()
        if past:
            wanted = [tensor for name, tensor in saved.items() if name.endswith("/league/playing")]
            pool = saving.take(saved, "league/pool", None).long().flatten()
            weights = {steps: weights_at(steps) for steps in sorted(set(torch.cat([pool, *wanted]).tolist()))}
            past.pool = {steps: weights[steps] for steps in pool.tolist()}
        if rank and prefix + "seated" not in saved:  # the saved run had fewer ranks
            return
        limits = (self.batch.game.players, len(self.names), len(self.table.agents), 2**62)
        for (name, array), limit in zip(self._seating().items(), limits, strict=True):
            array[...] = saving.take(saved, prefix + name, array.shape).numpy()
            if not -1 <= array.min() <= array.max() < limit:
                raise ValueError(f"its {prefix + name} does not fit the run's opponents")
        if past:
            past.playing[:] = saving.take(saved, prefix + "playing", (2,)).numpy()
            past.newest = int(bool(saving.take(saved, prefix + "newest", ())))
            for agent, steps in zip(past.agents, past.playing.tolist(), strict=True):
                agent.network.load_state_dict(weights[steps])
        saving.restore_history(prefix, self.batch, saved)
