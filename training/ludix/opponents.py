"""A learner's opponents, in a run or a single-agent view: parsing, weighing, loading and seating them."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ludix.agents import Agent, load_agent
from ludix.agents.base import network_of
from ludix.agents.names import (
    PAST,
    SELF,
    BuiltIn,
    Imported,
    checkpoint_behind,
    exists,
    network_behind,
    parse_name,
)
from ludix.agents.scripted import Bot, RandomAgent
from ludix.checkpoints import HISTORY, read_checkpoint
from ludix.table import Table
from ludix_core import Game
from ludix_core.checks import brief, cumulative_shares
from ludix_core.envs.seated import SeatedBatch
from ludix_core.native.seat_loops import ITSELF, NOT_COMPILED, RANDOM

MAX_NAMED = 64

Members = Mapping[str, tuple[float, Agent | None]]  # each one's weight and agent; "self" and "past" have none


def weighted(opponents: Any) -> list[tuple[Any, Any]]:
    """Pair each of a user's `opponents` with its weight. They are a mapping to weights, a list, or one."""
    if isinstance(opponents, Mapping):
        return list(opponents.items())
    return [(source, 1) for source in (opponents if isinstance(opponents, list | tuple) else [opponents])]


def opponents_of_flags(words: Iterable[str]) -> dict[str, float]:
    """Read opponents written as AGENT or AGENT=WEIGHT. The default weight is 1."""
    opponents: dict[str, float] = {}
    for word in words:
        name, equals, weight = word.rpartition("=")
        if not equals or exists(word):
            name, weight = word, "1"
        if name in opponents:
            raise ValueError(f"the opponent {brief(name)} is given twice")
        try:
            opponents[name] = float(weight)
        except ValueError:
            raise ValueError(f"the weight in {brief(word)} must be a number, as in tactician=0.2") from None
    return opponents


def named_opponents(opponents: Any) -> dict[str, tuple[float, Any]]:
    """Check a run's `opponents`, and give each one's weight and source under the name that is recorded.

    An object's name is in angle brackets, which tells that the settings alone cannot bring it back.
    """
    pairs = weighted(opponents)
    if not 1 <= len(pairs) <= MAX_NAMED:
        raise ValueError(f"opponents must name from 1 to {MAX_NAMED} agents, not {len(pairs):,}")
    cumulative_shares("opponents", (weight for _, weight in pairs))
    named: dict[str, tuple[float, Any]] = {}
    for source, weight in pairs:
        named[_name_of(source, named)] = (float(weight), source)
    return dict(sorted(named.items()))  # so that their order cannot change a run


def _name_of(source: Any, taken: Mapping[str, Any]) -> str:
    if parsed := parse_name(source):
        name = parsed.text
        if isinstance(source, os.PathLike) and not {"/", os.sep} & set(name):
            name = f".{os.sep}{name}"  # which a built-in name of a later release cannot take over
        if name in taken:
            raise ValueError(f"the opponent {brief(name)} is given twice")
        return name
    if not callable(source) and not hasattr(source, "choose") and not hasattr(source, "predict"):
        raise ValueError(f'an opponent is "self", "past" or an agent, not {brief(source)}')
    own = getattr(source, "name", None) or getattr(source, "__name__", type(source).__name__)
    candidates = (f"<{own}>", *(f"<{own} {number}>" for number in range(2, MAX_NAMED + 1)))
    return next(name for name in candidates if name not in taken)


def require_loadable(names: Iterable[str], path: Any) -> None:
    """Refuse the opponents' `names` from the file at `path` if one is an object or would cause an import."""
    for name in names:
        is_object = name.startswith("<") and name.endswith(">")
        if is_object or isinstance(network_behind(name), Imported):
            raise ValueError(
                f"{path} names an opponent of the user's, {brief(name)}, and a file never causes an import: "
                "give all the opponents again, with --opponent or in Python with opponents="
            )


def load_members(opponents: Any, game: Game, saved_digests: Mapping[str, Any]) -> Members:
    """Load a run's `opponents`, if it has any, with the weights that they had when it was saved."""
    named = {} if opponents is None else named_opponents(opponents)
    members = {
        name: (weight, None if name in (SELF, PAST) else load_agent(source, game))
        for name, (weight, source) in named.items()
    }
    for name, digest in digests_of(members).items():
        if saved_digests.get(name, digest) != digest:
            _load_earlier_weights(name, members[name][1], saved_digests[name])
    return members


def digests_of(members: Members) -> dict[str, str]:
    """Return a hash of the weights of each of the user's opponents that has any."""
    own = {
        name: agent for name, (_, agent) in members.items() if not isinstance(network_behind(name), BuiltIn)
    }
    return {name: digest for name, agent in own.items() if agent and (digest := agent.weights_hash())}


def _load_earlier_weights(name: str, agent: Any, digest: str) -> None:
    """An opponent that is a run may have trained on, and still have those weights among its checkpoints."""
    source = checkpoint_behind(name)
    for path in sorted((source.path.parent / HISTORY).glob("*.safetensors"), reverse=True) if source else ():
        with contextlib.suppress(ValueError):
            read_checkpoint(path).build(agent.game, network_of(agent))
            if agent.weights_hash() == digest:
                return
    raise ValueError(
        f"the opponent {name} has other weights than when the run was saved: "
        "put those back, or start another run from this one with --init"
    )


class Pool(NamedTuple):
    """The opponents that a game's other seats draw from."""

    agents: Sequence[Agent | None]  # None is the learner itself
    shares: np.ndarray  # their cumulative chances, or NaN if all are equally likely


def load_pool(opponents: Any, game: Game, temperature: float) -> Pool:
    """Load the `opponents` of a single-agent view."""
    if not (pairs := weighted(opponents)):
        raise ValueError("the list of opponents is empty")
    shares = np.full(len(pairs), np.nan)
    if isinstance(opponents, Mapping):
        shares = cumulative_shares("the opponents", opponents.values())
    return Pool([load_agent(source, game, temperature=temperature) for source, _ in pairs], shares)


class Opponents:
    """Those who play against the learner in `batch`. Bots play in compiled code, and others at a table."""

    def __init__(self, batch: SeatedBatch) -> None:
        self.batch, self._pool_of = batch, np.zeros(len(batch), np.int64)
        self._pools: list[Pool] = []
        self._seed: int | None = None

    @functools.cached_property
    def random(self) -> np.random.Generator:
        """The agents' `turns.random`. It is slow to make, and compiled bots never need it."""
        return np.random.default_rng(None if self._seed is None else [self._seed, 1])

    def seed(self, seed: int) -> None:
        """Let `random` start again from `seed`."""
        self._seed = seed
        vars(self).pop("random", None)

    def seat(self, pool: Pool, games: Any = None) -> None:
        """Let the other seats of `games`, by default all, draw from `pool`, starting now."""
        games = self.batch.indices(games)
        pools, self._pool_of[games] = [*self._pools, pool], len(self._pools)
        in_use, self._pool_of = np.unique(self._pool_of, return_inverse=True)
        self._pools = [pools[index] for index in in_use]
        agents = [agent for pool in self._pools for agent in pool.agents]
        starts = np.cumsum([0, *(len(pool.agents) for pool in self._pools)])
        bounds = np.column_stack([starts[self._pool_of], starts[self._pool_of + 1]])
        shares = np.concatenate([pool.shares for pool in self._pools])
        self.batch.seat_opponents(_compiled_bots(agents), shares, bounds, games, self._reply)
        self._table = Table(self.batch, agents, self.batch.seating.seated)

    def _reply(self, games: np.ndarray) -> np.ndarray:
        return self._table.play(self.random, games, streams=self.batch.chance)


def _compiled_bots(agents: Sequence[Agent | None]) -> list[int]:
    """Return which compiled bot each of `agents` is. Unless all are, the table moves them all."""
    if all(agent is None or type(agent) in (Bot, RandomAgent) for agent in agents):
        return [ITSELF if agent is None else getattr(agent, "index", RANDOM) for agent in agents]
    return [ITSELF if agent is None else NOT_COMPILED for agent in agents]
