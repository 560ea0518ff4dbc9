"""The one interface of bots, search, checkpoints and users' functions."""

import functools
from pathlib import Path
from typing import Any, Self

import numpy as np

from ludix.agents.turns import Turns
from ludix.games import game_of, have_same_base
from ludix_core import Batch, Game
from ludix_core.checks import brief
from ludix_core.compiling import compiled
from ludix_core.envs.move_log import Listener
from ludix_core.history import UnstatedError
from ludix_core.seeds import checked_seed


class Agent:
    """A player of many games at a time. A subclass overrides `probabilities`, `choose`, or both.

    Args:
        name: What reports and records call it.
        game: The game that it plays.

    Attributes:
        files: The files that `load_agent` read it from, which no command that uses it will write over.
        trained_on: The game and the options that its checkpoint was trained on, or None if it has none.
        caveat: What `load_agent` warned of when it loaded it, or an empty string.
        training_steps: The steps that its network was trained for, or None if that is not known.
        init_steps: If that training began from other weights, the steps of their own run.
        temperature: The temperature at which its network samples, for reports.
    """

    files: tuple[Path, ...] = ()
    trained_on: Game | None = None
    caveat = ""
    training_steps: int | None = None
    init_steps: int | None = None
    temperature = 0.0
    may_remember = True  # if so, its games' moves are kept, which rules out compiled opponents

    def __init_subclass__(cls, may_remember: bool = True, **others: Any) -> None:
        """Let each class say for itself that it never reads a history, since its own subclass may."""
        super().__init_subclass__(**others)
        cls.may_remember = may_remember

    def __init__(self, name: str, game: Game) -> None:
        self.name, self.game = name, game_of(game)
        self.seed(None)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} for {self.game.name}>"

    def seed(self, seed: int | None) -> None:
        """Seed the RNG that `act` uses, from `seed`. With None it is a fresh one."""
        self._random = np.random.default_rng(checked_seed(seed))

    def probabilities(self, turns: Turns) -> np.ndarray:
        """Return each action's probability, with a row for each of `turns`. Rows are scaled to sum to 1."""
        raise UnstatedError(f"the agent {self.name!r} cannot state its action probabilities")

    def choose(self, turns: Turns) -> np.ndarray:
        """Return a legal action for each of `turns`. By default it samples from `probabilities`."""
        probabilities = checked_probabilities(self, self.probabilities(turns), turns)
        with np.errstate(divide="ignore"):
            return sample(np.log(probabilities, dtype=np.float32), turns.masks, turns.uniforms())

    def advice(self, turns: Turns) -> tuple[np.ndarray, np.ndarray | None]:
        """Return what to show to people for `turns`: its favour for each action, and its values or None."""
        return np.eye(self.game.action_count)[self.choose(turns)], None

    def games_ended(self, games: np.ndarray, rewards: np.ndarray) -> None:
        """Hear that some games in which it had a turn have ended. By default it does nothing.

        Args:
            games: Their numbers, as `turns.games` gave them.
            rewards: Each seat's reward, with one row for each game. It is NaN if the game was abandoned.
        """

    def is_myopic(self) -> bool:
        """Tell whether it looks only at what decides an action's immediate outcome. By default it may not.

        In HexRot that is the target's place and its own card. Saying so makes `exploitability` far quicker,
        and saying so wrongly makes its result wrong.
        """
        return False

    def weights_hash(self) -> str | None:
        """Return the SHA-256 hash of the weights of its `network`, for reports, or None if it has none."""
        if (network := network_of(self)) is None:
            return None
        from ludix.networks.modules import digest_of

        return digest_of(network)

    def with_temperature(self, temperature: float) -> Self:
        """Return a copy whose network samples at `temperature`. An agent with no network returns itself."""
        if network_of(self) is not None:
            raise ValueError(f"the agent {self.name!r} chooses in its own way, and so takes no temperature")
        return self

    def require_game(self, game: Game) -> None:
        """Raise `ValueError` unless it can play `game`, which may be a variant that fits its own."""
        own = self.game
        fits = game.name == own.name or (game.bots is own.bots and have_same_base(game, own))
        if not fits or game.action_count != own.action_count:
            raise ValueError(f"the agent {self.name!r} was loaded for {own}, not for {game}")

    def turns_of(self, source: Any) -> Turns:
        """Return the turns of `source`: the one game of an environment, or every game of a batch."""
        return self._turns_of(source, finished_too=True)[0]

    def unfinished_turns_of(self, source: Any) -> tuple[Turns, np.ndarray]:
        """Return the turns of the games in `source` that are not finished, and which games those are."""
        if not _holds_many_games(source):
            return self.turns_of(source), np.ones(1, bool)
        return self._turns_of(source, finished_too=False)

    def _turns_of(self, source: Any, finished_too: bool) -> tuple[Turns, np.ndarray]:
        if not hasattr(getattr(source, "unwrapped", source), "snapshot"):
            raise ValueError(
                f"expected a game in progress, in an environment or a batch, not {brief(source)}"
            )
        game, source = game_of(source), getattr(source, "unwrapped", source)
        self.require_game(game)
        states, rows = source.snapshot(), None
        is_playing = ~states["over"]
        if not finished_too:
            states, rows = states[is_playing], np.flatnonzero(is_playing)
        past, listener = getattr(source, "past", None), listener_of(self)
        if past:  # unless there is a listener to sign up, it costs nothing until it is read
            past = past(rows, listener) if listener else functools.partial(past, rows)
        return Turns(game, states, self._random, past=past), is_playing

    def act(self, env: Any) -> Any:
        """Return the action for the seat to act in `env`.

        Given a batch or a vector environment, return an array of actions, with 0 for a finished game.
        """
        turns, is_playing = self.unfinished_turns_of(env)
        actions = np.zeros(len(is_playing), np.int64)
        if len(turns):
            chosen = np.asarray(self.choose(turns))
            if chosen.shape != (len(turns),) or (chosen != chosen.astype(np.int64)).any():
                raise ValueError(f"the agent {self.name!r} must choose one whole number for each game")
            actions[is_playing] = chosen
        return actions if _holds_many_games(env) else int(actions[0])


def network_of(agent: Agent | None) -> Any:
    """Return the torch module that `agent` keeps as its `network`, or None. It does not import torch."""
    network = getattr(agent, "network", None)
    return network if hasattr(network, "state_dict") and hasattr(network, "parameters") else None


def listener_of(agent: Agent) -> Listener | None:
    """Return what tells `agent` that games have ended, or None if it would do nothing with that."""
    hears = getattr(agent.games_ended, "__func__", None) is not Agent.games_ended
    return agent.games_ended if hears else None


def _holds_many_games(source: Any) -> bool:
    return isinstance(source, Batch) or hasattr(source, "num_envs")


def checked_probabilities(agent: Agent, output: Any, turns: Turns) -> np.ndarray:
    """Check what `agent` gave as its probabilities for `turns`, and scale each row to sum to 1."""
    try:
        weights = np.asarray(output, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"the agent {agent.name!r} must return an array of numbers: {error}") from None
    if weights.shape != turns.masks.shape:
        raise ValueError(
            f"the agent {agent.name!r} must return probabilities "
            f"of shape {turns.masks.shape}, not {weights.shape}"
        )
    totals = weights.sum(axis=1, keepdims=True)
    if not (np.isfinite(totals).all() and weights.min(initial=0) >= 0):
        raise ValueError(f"the agent {agent.name!r} returned a negative, infinite or NaN probability")
    legal = weights * (turns.masks != 0)
    legal_totals = legal.sum(axis=1, keepdims=True)
    if (legal_totals == 0).any() or (legal_totals < 0.999 * totals).any():
        raise ValueError(
            f"the agent {agent.name!r} must put all its probability on legal actions: apply the masks"
        )
    return np.divide(legal, legal_totals, out=legal)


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
