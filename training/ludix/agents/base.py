"""The one interface of bots, search, checkpoints and users' functions."""

import functools
from typing import Any, Self

import numpy as np

from ludix.games import game_of
from ludix_core import Batch, Game
from ludix_core.chance import checked_seed
from ludix_core.compiling import compiled


class Turns:
    """Some games, each as its seat to act knows it. Nothing else is kept, so an agent cannot cheat.

    Args:
        game: The game and its options.
        states: Unfinished games from the engine. They are taken over, and their hidden parts drawn again.
        random: The source of that draw, and of the agent's own chance.

    Attributes:
        seats: The seat to act in each game.
        imagined_states: The states, with all that the seat to act cannot know drawn again.
    """

    def __init__(self, game: Game, states: np.ndarray, random: np.random.Generator) -> None:
        if states.dtype != game.rules.STATE or states["over"].any():
            raise ValueError(f"an agent can act only in a game of {game.name} that is not over")
        self.game, self.random = game, random
        self.seats = states["to_move"].astype(np.int64)
        game.loops.resample(states, self.seats, random.integers(2**64, size=len(states), dtype=np.uint64))
        self.imagined_states = states

    @classmethod
    def of_batch(cls, batch: Batch, games: Any, random: np.random.Generator) -> Self:
        """Take the turns of some `games` of `batch`, drawing chance from `random`."""
        return cls(batch.game, batch.snapshot(games), random)

    def __len__(self) -> int:
        return len(self.seats)

    @functools.cached_property
    def _seen(self) -> tuple[np.ndarray, np.ndarray]:
        observations = np.empty((len(self), self.game.layout.size), self.game.layout.dtype)
        masks = np.empty((len(self), self.game.action_count), np.int8)
        self.game.loops.observe(self.imagined_states, np.arange(len(self)), self.seats, observations, masks)
        return observations, masks

    @property
    def observations(self) -> np.ndarray:
        """What the seat to act sees, with one row for each game, in the dtype of the game's layout."""
        return self._seen[0]

    @property
    def masks(self) -> np.ndarray:
        """The action masks, with one row for each game and 1 for each legal action."""
        return self._seen[1]


class Agent:
    """A player of many games at a time. A subclass overrides `probabilities`, `choose`, or both.

    Args:
        name: What reports and records call it.
        game: The game that it plays.
    """

    def __init__(self, name: str, game: Game) -> None:
        self.name, self.game = name, game
        self.seed(None)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} for {self.game.name}>"

    def seed(self, seed: int | None) -> None:
        """Fix the chance that `act` uses, from `seed`. With None it is a fresh one."""
        self._random = np.random.default_rng(checked_seed(seed))

    def probabilities(self, turns: Turns) -> np.ndarray:
        """Return the chance of each action, with one row for each of `turns`."""
        raise ValueError(f"the agent {self.name!r} cannot state its action probabilities")

    def choose(self, turns: Turns) -> np.ndarray:
        """Return a legal action for each of `turns`. By default it samples from `probabilities`."""
        with np.errstate(divide="ignore"):
            log_policy = np.log(self.probabilities(turns), dtype=np.float32)
        return sample(log_policy, turns.masks, turns.random.random(len(turns)))

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray | None]:
        """Return what to show to people for `turns`: its favour for each action, and its values or None."""
        return np.eye(self.game.action_count)[self.choose(turns)], None

    def is_myopic(self) -> bool:
        """Tell whether it looks only at what decides an action's immediate outcome. By default it may not.

        In HexRot that is the target's place and its own card. Saying so makes `exploitability` far quicker,
        and saying so wrongly makes its result wrong.
        """
        return False

    def require_game(self, game: Game) -> None:
        """Raise `ValueError` unless it can play `game`."""
        if (game.name, game.action_count) != (self.game.name, self.game.action_count):
            raise ValueError(f"the agent {self.name!r} was loaded for {self.game}, not for {game}")

    def turns_of(self, source: Any) -> Turns:
        """Return the turns of `source`: the one game of an environment, or every game of a batch."""
        game = game_of(source)
        self.require_game(game)
        return Turns(game, getattr(source, "unwrapped", source).snapshot(), self._random)

    def act(self, env: Any) -> Any:
        """Return the action for the seat to act in `env`. Given a batch, return an array of actions."""
        actions = self.choose(self.turns_of(env))
        return actions if isinstance(env, Batch) else int(actions[0])


def sample(log_policy: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Sample a legal action from each row of `log_policy`, given a uniform number from 0 to 1 for each."""
    if log_policy.shape != masks.shape or len(uniforms) != len(masks):
        raise ValueError(f"a policy of shape {log_policy.shape} does not fit masks of shape {masks.shape}")
    actions = np.zeros(len(masks), np.int64)
    _sample(np.ascontiguousarray(log_policy, np.float32), masks, uniforms, actions)
    return actions


@compiled
def _sample(log_policy: np.ndarray, masks: np.ndarray, uniforms: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(masks)):
        left = uniforms[row]
        for action in range(masks.shape[1]):
            if masks[row, action] and log_policy[row, action] > -80:
                actions[row] = action  # rounding may leave a little over: the last possible action takes it
                left -= np.exp(log_policy[row, action])
                if left < 0:
                    break
