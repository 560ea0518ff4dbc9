"""What a run needs to resume, besides the weights, as named tensors.

Games are stored as positions and RNG states, which outlive any change to the engine's own state.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ludix_core import Batch, Game
from ludix_core.checks import brief
from ludix_core.files import parse_json

Tensors = dict[str, torch.Tensor]
# Copies, among which games are arrays of the engine's states: only a save needs them as positions.
Snapshot = Mapping[str, torch.Tensor | np.ndarray]


def as_tensors(game: Game, snapshot: Snapshot) -> Tensors:
    """Return a `snapshot` as a save holds it, with its games as positions."""
    return {
        name: _as_positions(game, value) if isinstance(value, np.ndarray) else value
        for name, value in snapshot.items()
    }


def _as_positions(game: Game, states: np.ndarray) -> torch.Tensor:
    return _json_tensor([game.position(state) for state in states])


def _json_tensor(value: Any) -> torch.Tensor:
    return torch.tensor(np.frombuffer(json.dumps(value).encode(), np.uint8))


def _take_json(saved: Tensors, name: str) -> Any:
    return parse_json(take(saved, name, None).numpy().tobytes().decode())


def optimiser_tensors(state_dict: dict[str, Any]) -> Tensors:
    """Copy any optimiser's `state_dict`: its tensors by their paths, and all the rest as one JSON outline."""
    tensors: Tensors = {}

    def outline(value: Any, path: str) -> Any:
        if isinstance(value, torch.Tensor):
            tensors[path] = value.detach().to_dense().to("cpu", copy=True)
            return {"tensor": path}
        if isinstance(value, dict):
            return {"dict": [[key, outline(each, f"{path}/{key}")] for key, each in value.items()]}
        if isinstance(value, list | tuple):
            items = [outline(each, f"{path}/{index}") for index, each in enumerate(value)]
            return {"tuple": items} if isinstance(value, tuple) else items
        if not isinstance(value, str | int | float | np.number | None):
            raise ValueError(f"a run saves only tensors and plain values, and its {path} is {brief(value)}")
        return value.item() if isinstance(value, np.number) else value

    whole = {
        key: outline(value, "optimiser" if key == "state" else f"optimiser/{key}")
        for key, value in state_dict.items()
    }
    return tensors | {"optimiser/outline": _json_tensor(whole)}


def restore_optimiser(optimiser: torch.optim.Optimizer, saved: Tensors) -> None:
    """Undo `optimiser_tensors`."""

    def filled(outline: Any) -> Any:
        match outline:
            case {"tensor": path}:
                return take(saved, path, None)
            case {"dict": pairs}:
                return {key: filled(each) for key, each in pairs}
            case {"tuple": items}:
                return tuple(map(filled, items))
        return list(map(filled, outline)) if isinstance(outline, list) else outline

    try:
        optimiser.load_state_dict(
            {key: filled(each) for key, each in _take_json(saved, "optimiser/outline").items()}
        )
    except (AttributeError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"its optimiser's state cannot be loaded ({error})") from None
    for weights, state in optimiser.state.items() if isinstance(optimiser, torch.optim.Adam) else ():
        if any(np.shape(state.get(name)) != np.shape(weights) for name in ("exp_avg", "exp_avg_sq")):
            raise ValueError(
                "its optimiser's state does not fit the network"
            )  # and fused Adam checks no bounds


def array_tensors(prefix: str, arrays: dict[str, np.ndarray]) -> Tensors:
    """Return `arrays` as tensors that share their memory, with `prefix` before each name."""
    return {prefix + name: torch.from_numpy(array) for name, array in arrays.items()}


def restore_arrays(prefix: str, arrays: dict[str, np.ndarray], saved: Tensors) -> None:
    """Undo `array_tensors`, by writing into `arrays`."""
    for name, array in arrays.items():
        array[...] = take(saved, prefix + name, array.shape).numpy()


def game_tensors(prefix: str, states: np.ndarray) -> Snapshot:
    """Copy the games in `states`, with their RNG states."""
    streams = array_tensors(prefix, {"streams": states["stream"].copy().view(np.int64)})
    return {**streams, prefix + "positions": states.take(np.arange(len(states)))}


def restore_games(prefix: str, batch: Batch, saved: Tensors) -> None:
    """Undo `game_tensors`, in `batch`."""
    batch.set_positions(_take_json(saved, prefix + "positions"))
    batch.streams[:] = take(saved, prefix + "streams", (batch.size,)).long().numpy().view(np.uint64)
    if batch.finished.any():
        raise ValueError("it holds a finished game")


def history_tensors(prefix: str, batch: Batch) -> Snapshot:
    """Store the start and the moves of each game, if the batch keeps them, so that agents can read them."""
    if (log := batch.move_log) is None:
        return {}
    log.note_starts(batch.snapshot(), np.arange(len(batch)))
    moves = log.actions[:, : log.lengths.max()]
    is_played = np.arange(moves.shape[1]) < log.lengths[:, None]  # the rest are left from earlier games
    arrays = {"move_counts": log.lengths.copy(), "moves": np.where(is_played, moves, 0)}
    return {**game_tensors(prefix, log.starts), **array_tensors(prefix, arrays)}


def restore_history(prefix: str, batch: Batch, saved: Tensors) -> None:
    """Undo `history_tensors`, by playing the games again."""
    if batch.move_log is None or prefix + "moves" not in saved:
        return
    counts = take(saved, prefix + "move_counts", (len(batch),)).long().numpy()
    moves = take(saved, prefix + "moves", (len(batch), int(counts.max()))).numpy()
    restore_games(prefix, batch, saved)
    for time, actions in enumerate(moves.T):
        batch.step(actions[counts > time], counts > time)


def take(saved: Tensors, name: str, shape: tuple[int, ...] | None) -> torch.Tensor:
    """Return a copy of the tensor `name`, or raise `ValueError` if it is missing or has another `shape`."""
    if name not in saved or (shape is not None and saved[name].shape != shape):
        raise ValueError(f"its {name} is missing, or does not fit the run's settings")
    return saved[name].clone()
