"""The environment. Each of its functions is one callback, for all the games under its `vmap`s."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array, ShapeDtypeStruct

from ludix.pgx.callbacks import on_host
from ludix.pgx.host import Host, Turn
from ludix.pgx.sealing import Sealed
from ludix.pgx.state import State
from ludix_core import Game
from ludix_core.checks import brief, switch
from ludix_core.envs.snapshots import checked_snapshot


class Env(pgx.Env):
    """A pgx environment, which `make` makes. Its functions are pure, and take one game: `vmap` them for more.

    Args:
        game: The game and its options.
        env_id: Its `id`.
        observation: "flat", or in Symbolix "planes" or "jumps", which have their channels first.
        autoreset: Whether the step that ends a game also deals the next. As under pgx's `auto_reset`, the
            state is then the new game's, with the old one's `rewards` and `terminated`.

    Attributes:
        game: The `Game`, which goes wherever Ludix takes one.
    """

    def __init__(self, game: Game, env_id: str, observation: str = "flat", autoreset: bool = False) -> None:
        self.game, self._id = game, env_id
        images = game.images_for(observation)
        self._host = Host(game, observation, switch("autoreset", autoreset))
        self._shapes = Turn(
            Sealed(
                ShapeDtypeStruct((game.rules.STATE.itemsize,), np.uint8), ShapeDtypeStruct((2,), np.uint32)
            ),
            ShapeDtypeStruct((), np.int32),
            ShapeDtypeStruct(images.HIGHEST.shape if images else (game.layout.size,), game.layout.dtype),
            ShapeDtypeStruct((game.action_count,), bool),
        )

    @property
    def id(self) -> str:
        """The name of the task or the game."""
        return self._id

    @property
    def version(self) -> str:
        """Always "v0", since observations and actions never change."""
        return "v0"

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self.game.players

    @property
    def num_actions(self) -> int:
        """The number of actions, legal or not."""
        return self.game.action_count

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of one observation."""
        return self._shapes.observation.shape

    def init(self, key: Array) -> State:
        """Deal a new game from `key`. Seat 0 acts first."""
        return self._start(on_host(self._host.deal, self._shapes, _seed(key)), jnp.bool_(False))

    def step(self, state: State, action: Array, key: Array | None = None) -> State:
        """Play `action` in `state`. Whatever it uncovers that no seat knew is drawn from `key`.

        An illegal action ends the game, with a reward of -1 for its seat. A finished game stays as it is,
        with no rewards.
        """
        autoreset = self._host.autoreset
        inputs = (self._sealed(state), _integer("action", action), _seed(key))
        is_frozen = jnp.bool_(False) if autoreset else state.terminated | state.truncated
        outputs = (
            self._shapes,
            ShapeDtypeStruct((self.num_players,), np.float32),
            ShapeDtypeStruct((), bool),
        )
        turn, rewards, is_over = on_host(self._host.step, outputs, *inputs, is_frozen)
        return state.replace(
            **_fields(turn),
            rewards=rewards,
            terminated=jnp.where(is_frozen, state.terminated, is_over),
            truncated=is_frozen & state.truncated,
            _step_count=jnp.where(autoreset & is_over, 0, state._step_count + ~is_frozen),
        )

    def observe(self, state: State, player_id: Array | int | None = None) -> Array:
        """Return what the seat `player_id` sees of `state`. By default that is the seat to act."""
        inputs = (self._sealed(state), _seat(state, player_id))
        return on_host(self._host.observe, self._shapes.observation, *inputs)

    def resample(self, state: State, key: Array, player_id: Array | int | None = None) -> State:
        """Determinize `state`: draw again from `key` all that the seat `player_id` cannot see.

        By default that is the seat to act. In a game with secrets, a fair search starts from the result.
        """
        inputs = (self._sealed(state), _seat(state, player_id), _seed(key))
        return state.replace(**_fields(on_host(self._host.resample, self._shapes, *inputs)))

    def restore(self, snapshot: np.ndarray) -> State:
        """Check the `snapshot` of a batch or an environment, and return its games with one leading axis.

        It cannot be called under `jit`. The step count starts at 0.
        """
        states = checked_snapshot(self.game, snapshot, np.size(snapshot))
        turns = jax.tree.map(lambda each: np.empty((len(states), *each.shape), each.dtype), self._shapes)
        turns.sealed.data[:] = states.view(np.uint8).reshape(turns.sealed.data.shape)
        self._host.describe(turns)
        return jax.vmap(self._start)(*jax.tree.map(jnp.asarray, (turns, states["over"])))

    _init, _step, _observe = init, step, observe  # pgx's abstract methods

    def _start(self, turn: Turn, terminated: Array) -> State:
        return State(
            **_fields(turn),
            rewards=jnp.zeros(self.num_players, np.float32),
            terminated=terminated,
            truncated=jnp.bool_(False),
            _step_count=jnp.int32(0),
            _game=self.game,
            _env_id=self.id,
        )

    def _sealed(self, state: Any) -> Sealed:
        if not isinstance(state, State) or state._game != self.game:
            other = f"one of {state._game}" if isinstance(state, State) else brief(state)
            raise ValueError(f"expected a state of {self.game}, not {other}")
        if [array.shape for array in state._sealed] != [each.shape for each in self._shapes.sealed]:
            raise ValueError("expected the state of one game: use jax.vmap for a batch")
        return state._sealed


def _fields(turn: Turn) -> dict[str, Any]:
    fields = turn._asdict()
    fields["_sealed"] = fields.pop("sealed")
    return fields


def _seed(key: Array | None) -> Array:
    if key is None:
        raise ValueError("the game has chance, so it needs a key, as in env.step(state, action, key)")
    return jax.random.bits(key, (2,), np.uint32)


def _seat(state: State, player_id: Any) -> Array:
    return _integer("player_id", state.current_player if player_id is None else player_id)


def _integer(name: str, value: Any) -> Array:
    array = jnp.asarray(value)
    if array.shape or not jnp.issubdtype(array.dtype, jnp.integer):
        raise ValueError(f"{name} must be one integer, not {array.dtype}{list(array.shape)}")
    return array
