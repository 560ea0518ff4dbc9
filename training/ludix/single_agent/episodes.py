"""One seat's episodes in a seated batch. Every single-agent adapter is a thin layer on this.

All of an episode's chance comes from its seed: its deal, its seating and its opponents' choices. So a seed
gives the same game in every view, whatever other games are beside it.
"""

import multiprocessing
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ludix.agents.base import network_of
from ludix.agents.names import parse_name
from ludix.agents.own_options import supplied_options
from ludix.games import stated_options
from ludix.importing import find_function
from ludix.opponents import Opponents, load_pool, weighted
from ludix.single_agent import observing
from ludix.single_agent.episode_seeds import EpisodeSeeds
from ludix_core import Game
from ludix_core.checks import known_name, real_number, switch, whole_number
from ludix_core.envs.aec import ON_ILLEGAL
from ludix_core.envs.seated import NO_LIMIT, SeatedBatch
from ludix_core.seeds import checked_seed

OPTIONS = (
    "opponent",
    "seat",
    "temperature",
    "on_illegal",
    "max_episode_steps",
    "shaping",
    "reward",
    "potential",
    "history",
    *observing.OPTIONS,
)


class IllegalActionWarning(UserWarning):
    """A learner played an action that its mask leaves out, and lost the game for it."""


class _UnexpectedKeyword(TypeError, ValueError):
    """TorchRL offers its own options, and tries again without them only after Python's usual error."""


class Episodes:
    """The options, seeds and shaped rewards of `size` games of one seat. `options` are as for `SeatEnv`."""

    def __init__(self, game: str | Game, size: int, **options: Any) -> None:
        for name in sorted(options.keys() & {"frameskip", "from_pixels"}):
            raise _UnexpectedKeyword(f"the environment got an unexpected keyword argument {name!r}")
        game_type, stated = stated_options(game, options)
        opponent = options.get("opponent", "random")
        sources = [source for source, _ in weighted(opponent)]
        supplied = supplied_options(game_type, stated, sources)
        self.game, own = game_type.with_extras(supplied | stated, OPTIONS)
        on_illegal = known_name("on_illegal", own.get("on_illegal", "lose"), ON_ILLEGAL)
        seat = "random" if own.get("seat") is None else own["seat"]
        if isinstance(seat, str):
            known_name("seat", seat, ["random"])
        seat = None if isinstance(seat, str) else whole_number("seat", seat, 0, self.game.players - 1)
        limit = own.get("max_episode_steps")  # Gymnasium also says "no limit" with -1
        self.most_steps = (
            NO_LIMIT if limit in (None, -1) else whole_number("max_episode_steps", limit, 1, NO_LIMIT)
        )
        self.temperature = own.get("temperature", 0.0)
        functions = {n: find_function(n, own[n]) for n in ("reward", "potential") if own.get(n) is not None}
        if "potential" in functions:
            self.shaping = real_number("a potential's shaping", own.get("shaping", 1.0), 1e-9, 100)
        else:
            self.shaping = self.game.checked_shaping(own.get("shaping", 0.0))

        self.batch = SeatedBatch(self.game, size, None, seat, self.most_steps, on_illegal)
        self.batch.use_functions(**functions)
        self.seats, self.steps = self.batch.seating.learners, self.batch.seating.steps
        self.observer = observing.Observer(self.batch, **{n: own[n] for n in observing.OPTIONS if n in own})
        self.observation_space = self.observer.space
        self.action_space: spaces.Discrete = spaces.Discrete(self.game.action_count)
        self._later_seeds = EpisodeSeeds(size)
        self._potentials = np.zeros(size, np.float32)
        self._has_dealt = self._has_warned = False
        if switch("history", own.get("history", False)):
            self.batch.keep_history()
        self.opponents, pool = Opponents(self.batch), load_pool(opponent, self.game, self.temperature)
        self.opponents.seat(pool)
        self._live_weights = _live_weights(sources, pool.agents)
        self._is_left_behind = multiprocessing.parent_process() is not None and not all(
            weights.is_cpu and weights.is_shared() for weights in self._live_weights
        )

    def close(self) -> None:
        """If no game was ever dealt, share the weights of opponents that are learning with future forks.

        Gymnasium makes and closes one such environment just before it forks its workers.
        """
        for weights in () if self._has_dealt else self._live_weights:
            weights.share_memory_()

    @property
    def truncated(self) -> np.ndarray:
        """Whether each game has reached `max_episode_steps`."""
        return self.steps >= self.most_steps

    @property
    def waiting(self) -> np.ndarray:
        """Whether each game is over or truncated, and so waits to be dealt again."""
        return self.batch.finished | self.truncated

    @property
    def was_illegal(self) -> np.ndarray:
        """Whether the learner has lost each game by an illegal action."""
        return self.batch.forfeited

    def set_opponent(self, opponent: Any, games: Any = None) -> None:
        """Seat an `opponent`, or a list or weights to draw from, at `games` or by default at all."""
        self.opponents.seat(load_pool(opponent, self.game, self.temperature), games)
        self._live_weights, self._is_left_behind = [], False

    def reset(self, games: np.ndarray, seeds: Sequence[Any], positions: Sequence[Any]) -> None:
        """Start each of `games` from its seed and its position, either of which may be None.

        A game with no seed takes the next one that follows from its last.
        """
        games, given = self.batch.indices(games), [seed for seed in seeds if seed is not None]
        is_seeded, is_placed = (
            np.array([each is not None for each in own], bool) for own in (seeds, positions)
        )
        deals = np.zeros(len(games), np.uint64)
        deals[is_seeded] = np.array([checked_seed(seed) for seed in given], np.uint64)
        self.batch.set_positions([each for each in positions if each is not None], games[is_placed])
        self._later_seeds.restart(games[is_seeded], given)
        deals[~is_seeded] = self._later_seeds.draw(games[~is_seeded])
        if given:
            self.opponents.seed(int(deals[is_seeded][0]))
        self.deal(games[~is_placed], deals[~is_placed])
        self._prepare(games[is_placed], deals[is_placed])
        for game in self.batch.begin(games[is_placed], deals[is_placed], deals=False):
            raise ValueError(
                f"from this position the game ends before seat {self.seats[game]}, the learner's, can act"
            )

    def deal(self, games: np.ndarray, seeds: np.ndarray | None = None) -> None:
        """Deal `games` from `seeds`, or from their next ones, and play up to the learner's first turn."""
        if len(games):
            seeds = self._later_seeds.draw(games) if seeds is None else seeds
            self._prepare(games, seeds)
            self.batch.deal(games, seeds)

    def _prepare(self, games: np.ndarray, seeds: np.ndarray) -> None:
        if self._is_left_behind:
            raise ValueError(
                "this subprocess may have a copy of its opponent's network, which cannot follow its updates: "
                'hand it over with call("set_opponent", network) or env_method("set_opponent", network), '
                "or say that it is frozen with network.requires_grad_(False)"
            )
        self._has_dealt = True
        self.batch.chance.seed(games, seeds)
        self._potentials[games] = 0  # whatever the position, so that a game's rewards sum to its result

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the learner's rewards and which games ended. A game that is `waiting` ignores its action."""
        self._require_deal()
        if self.batch.own_reward:
            before, is_playing = self.batch.observe(self.seats)[0], ~self.waiting
        rewards, ended, forfeit = self.batch.step_learners(actions)
        if forfeit and not self._has_warned:
            self._warn_of_forfeit(forfeit)
        if self.batch.own_reward:
            rewards = is_playing * self.batch.reward(
                before, self.batch.observe(self.seats)[0], rewards, ended
            )
        if self.shaping:
            potentials = self.shaping * self.batch.potential(self.batch.observe(self.seats)[0])
            potentials[self.batch.finished] = 0
            rewards += potentials - self._potentials
            self._potentials[:] = potentials
        return rewards, ended

    def _warn_of_forfeit(self, refusal: str) -> None:
        self._has_warned = True
        warnings.warn(
            f"{refusal} The game counts as lost. "
            'The mask is action_masks() and info["action_mask"]; this is said only once.',
            IllegalActionWarning,
            stacklevel=4,
        )

    def observe(self, games: np.ndarray | None = None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the learner's observations in `games`, by default all, and what goes into `info`."""
        self._require_deal()
        chosen = slice(None) if games is None else games
        observations, masks = self.observer.observe(games)
        seats, forfeited = self.seats[chosen].copy(), self.batch.forfeited[chosen]
        return observations, {"action_mask": masks, "seat": seats, "illegal_action": forfeited}

    def masks(self) -> np.ndarray:
        """Return a new array of the learner's action masks, as booleans."""
        self._require_deal()
        return self.observer.masks()

    def state(self) -> np.ndarray:
        """Return a new array with the true state of each game."""
        self._require_deal()
        return self.batch.state()

    def legal_moves(self, game: int) -> dict[str, int]:
        """Map the notation of each of the learner's legal moves in one game to its action."""
        self._require_deal()
        return self.game.legal_moves(self.batch.snapshot([game])[0])

    def picture(self, game: int, render_mode: str) -> Any:
        """Show one game as its learner's seat sees it."""
        self._require_deal()
        return self.batch.env(game, render_mode=render_mode).render(int(self.seats[game]))

    def _require_deal(self) -> None:
        if not self._has_dealt:
            raise RuntimeError("no game has been dealt: call reset() first")


def _live_weights(sources: Sequence[Any], agents: Sequence[Any]) -> list[Any]:
    """List the weights and buffers of the networks that the user gave as objects, and has not frozen."""
    given = zip(sources, agents, strict=True)
    objects = (agent for source, agent in given if parse_name(source) is None and not agent.files)
    networks = (network for network in map(network_of, objects) if network is not None)
    live = (network for network in networks if any(each.requires_grad for each in network.parameters()))
    return [weights for network in live for weights in (*network.parameters(), *network.buffers())]


def for_each_game(what: str, given: Any, games: int) -> list[Any]:
    """Return a list of one position or other value for each game, from such a list or one for them all."""
    if given is None or isinstance(given, Mapping | str) or not isinstance(given, Sequence | np.ndarray):
        return [given] * games
    if len(given) != games:
        raise ValueError(f"a list of {what} needs {games}, one a game, not {len(given)}")
    return list(given)


def info_of(infos: dict[str, np.ndarray], game: int) -> dict[str, Any]:
    """Return one game's part of the infos that `Episodes.observe` gave."""
    return {name: values[game] if values.ndim > 1 else values[game].item() for name, values in infos.items()}
