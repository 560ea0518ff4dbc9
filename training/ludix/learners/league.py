"""The games that a run learns from, and who else plays in them. Self-play is a league of no opponents."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.agents import Agent
from ludix.agents.base import network_of
from ludix.agents.names import PAST, SELF
from ludix.agents.recurrent import network_agent
from ludix.learners import saving
from ludix.learners.saving import Snapshot, Tensors
from ludix.learners.settings import RunSettings
from ludix.networks.modules import copy_of, weights_of
from ludix.opponents import Members, Opponents, Pool
from ludix_core import Game
from ludix_core.checks import cumulative_shares
from ludix_core.envs.seated import SeatedBatch
from ludix_core.seeds import Purpose, spawn_seeds

MAX_PAST = 32


class PastSelves:
    """A run's earlier checkpoints, of which two play at a time.

    Each network at the table costs a pass of its own. So new games all meet the same one, and once the games
    against the other have ended, that one is drawn afresh and takes over.
    """

    def __init__(self, network: nn.Module, game: Game) -> None:
        self.agents = [
            network_agent(PAST, game, copy_of(network).requires_grad_(False), temperature=1) for _ in range(2)
        ]
        self.playing, self.newest = np.zeros(2, np.int64), 0  # the agents' steps, and which meets new games
        self.pool: dict[int, Tensors] = {}
        self.add(0, network)

    def add(self, steps: int, network: nn.Module) -> None:
        """Keep the weights of `network`. A full pool drops one from where they lie closest together."""
        if len(self.pool) == MAX_PAST:
            kept = np.array(list(self.pool))
            del self.pool[int(kept[1 + np.argmin(kept[2:] - kept[:-2])])]
        self.pool[steps] = weights_of(network)

    def change_over(self, random: np.random.Generator) -> None:
        """Give the idle agent a checkpoint from the pool, and let it meet the new games."""
        self.newest, steps = 1 - self.newest, int(random.choice(list(self.pool)))
        self.playing[self.newest] = steps
        self.agents[self.newest].network.load_state_dict(self.pool[steps])


class League:
    """One rank's seated batch, with its metrics and its part of a save.

    Args:
        game: The game and its options.
        settings: The run's settings.
        members: The opponents, by name.
        network: The learner's network.
        rank: The number of this process.
    """

    def __init__(
        self, game: Game, settings: RunSettings, members: Members, network: nn.Module, rank: int
    ) -> None:
        if any(network_of(agent) is network for _, agent in members.values()):
            raise ValueError('the network in training cannot also be a frozen opponent: name it "self"')
        deals = int(spawn_seeds(settings.seed, 1, Purpose.TRAINING_DEALS, rank)[0])
        self.batch = batch = SeatedBatch(game, settings.parallel_games, deals)
        self.members, self.rank, games = members, rank, np.arange(len(batch))
        self.past = PastSelves(network, game) if PAST in members else None

        # Saves hold indices into this order. Of the two past agents, only the newest has any weight.
        own = self.past.agents if self.past else []
        entries: list[tuple[str, float, Agent | None]] = [
            *((PAST, members[PAST][0] if index == 0 else 0.0, agent) for index, agent in enumerate(own)),
            *((name, weight, agent) for name, (weight, agent) in members.items() if agent is not None),
            (SELF, members[SELF][0] if SELF in members else float(not members), None),
        ]
        self.names, weights, agents = zip(*entries, strict=True)
        self._opponents = Opponents(batch)
        self._opponents.seat(Pool(agents, cumulative_shares("opponents", weights)))

        seeds = spawn_seeds(settings.seed, len(batch), Purpose.TRAINING_SEATING, rank)
        batch.chance.seed(games, seeds)
        self._opponents.seed(int(seeds[0]))
        batch.deal(batch.begin(games, deals=False))
        batch.take_tallies()

    def seed_opponents(self, seed: int) -> None:
        """Let the opponents' RNG start again from `seed`."""
        self._opponents.seed(seed)

    def end_update(self, random: np.random.Generator) -> dict[str, Any]:
        """Return the metrics of the games that ended in this update, and get ready for the next."""
        if self.past and not (self.batch.seating.seated == 1 - self.past.newest).any():
            self.past.change_over(random)
            self._let_newest_be_drawn(self.past)
        tallies = self.batch.take_tallies()
        against = {name: tallies[:-1][np.equal(self.names, name)] for name in self.members}
        return {
            "game_length": _mean(tallies[-1:], "actions"),
            "draw_share": _mean(tallies[-1:], "draws"),
            **{f"score_against/{name}": _mean(own, "score") for name, own in against.items()},
        }

    def _let_newest_be_drawn(self, past: PastSelves) -> None:
        shares = self.batch.seating.opponents["share_so_far"]
        shares[0] = 0 if past.newest else shares[1]

    def seating(self) -> dict[str, np.ndarray]:
        """Return the arrays that say who sits where, and how long each game has lasted, with their RNGs."""
        seating = self.batch.seating
        return {
            "learners": seating.learners,
            "seated": seating.seated,
            "lengths": seating.lengths,
            "chance": seating.streams.view(np.int64),
        }

    def state(self) -> Snapshot:
        """Copy the games, who sits where, which checkpoints are past, and the moves if they are kept."""
        own, prefix = f"rank{self.rank}/", f"rank{self.rank}/league/"
        arrays, pool = self.seating(), {}
        if past := self.past:
            arrays |= {"playing": past.playing, "newest": np.array(past.newest)}
            pool = {"league/pool": torch.tensor(list(past.pool))}
        return {
            **saving.game_tensors(own, self.batch.snapshot()),
            **saving.history_tensors(prefix, self.batch),
            **saving.array_tensors(prefix, {name: array.copy() for name, array in arrays.items()}),
            **pool,
        }

    def restore_past(self, saved: Tensors, weights_at: Callable[[int], Tensors]) -> None:
        """Read the past checkpoints again with `weights_at(steps)`, which all ranks must call alike."""
        if (past := self.past) is None:
            return
        wanted = [tensor for name, tensor in saved.items() if name.endswith("/league/playing")]
        pool = saving.take(saved, "league/pool", None).long().flatten()
        weights = {steps: weights_at(steps) for steps in sorted(set(torch.cat([pool, *wanted]).tolist()))}
        past.pool, prefix = {steps: weights[steps] for steps in pool.tolist()}, f"rank{self.rank}/league/"
        if self.rank and prefix + "playing" not in saved:  # the saved run had fewer ranks
            return
        saving.restore_arrays(prefix, {"playing": past.playing}, saved)
        past.newest = int(bool(saving.take(saved, prefix + "newest", ())))
        self._let_newest_be_drawn(past)
        for agent, steps in zip(past.agents, past.playing.tolist(), strict=True):
            agent.network.load_state_dict(weights[steps])

    def restore_games(self, saved: Tensors) -> None:
        """Go on with the `saved` games and seating, or raise `ValueError` if they are damaged."""
        own, prefix, seating = f"rank{self.rank}/", f"rank{self.rank}/league/", self.batch.seating
        saving.restore_games(own, self.batch, saved)
        saving.restore_history(prefix, self.batch, saved)
        saving.restore_arrays(prefix, self.seating(), saved)

        is_own_seat = np.arange(self.batch.game.players) == seating.learners[:, None]
        others = seating.seated[~is_own_seat]
        if (is_own_seat.sum(axis=1) != 1).any() or not 0 <= others.min() <= others.max() < len(self.names):
            raise ValueError(f"its {prefix}seated does not fit the run's opponents")


def _mean(tallies: np.ndarray, name: str) -> float | None:
    games = int(tallies["games"].sum())
    return float(tallies[name].sum()) / games if games else None
