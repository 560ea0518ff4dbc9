"""What a run needs to resume, besides the weights, as named tensors.

Games are stored as positions and streams, which outlive any change to the engine's own state.
"""

import json

import numpy as np
import torch

from ludix.learners.optimiser import MixedPrecisionAdam
from ludix_core import Batch, Game
from ludix_core.files import parse_json

Tensors = dict[str, torch.Tensor]
# Copies, among which games are arrays of the engine's states: only a save needs them as positions.
Snapshot = dict[str, torch.Tensor | np.ndarray]


def as_tensors(game: Game, snapshot: Snapshot) -> Tensors:
    """Return a `snapshot` as a save holds it, with its games as positions."""
    return {
        name: _as_positions(game, value) if isinstance(value, np.ndarray) else value
        for name, value in snapshot.items()
    }


def _as_positions(game: Game, states: np.ndarray) -> torch.Tensor:
    return torch.tensor(
        np.frombuffer(json.dumps([game.position(state) for state in states]).encode(), np.uint8)
    )


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Snapshot:
    """Copy the moments of an Adam optimiser, and any master copies of the weights."""
    moments = optimiser.state_dict()["state"]
    tensors = {f"optimiser/{index}/master": tensor for index, tensor in _masters(optimiser).items()}
    tensors |= {
        f"optimiser/{index}/{name}": each for index in moments for name, each in moments[index].items()
    }
    return {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, saved: Tensors) -> None:
    """Undo `optimiser_tensors`."""
    state = optimiser.state_dict()
    for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
        if f"optimiser/{index}/step" in saved:
            shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
            state["state"][index] = {
                name: take(saved, f"optimiser/{index}/{name}", shape) for name, shape in shapes.items()
            }
    optimiser.load_state_dict(state)
    for index, master in _masters(optimiser).items():
        if f"optimiser/{index}/master" in saved:
            master.copy_(take(saved, f"optimiser/{index}/master", master.shape))


def _masters(optimiser: torch.optim.Optimizer) -> dict[int, torch.Tensor]:
    return optimiser.masters if isinstance(optimiser, MixedPrecisionAdam) else {}


def array_tensors(prefix: str, arrays: dict[str, np.ndarray]) -> Snapshot:
    """Copy `arrays`, with `prefix` before each name."""
    return {prefix + name: torch.from_numpy(array.copy()) for name, array in arrays.items()}


def restore_arrays(prefix: str, arrays: dict[str, np.ndarray], saved: Tensors) -> None:
    """Undo `array_tensors`, by writing into `arrays`."""
    for name, array in arrays.items():
        array[...] = take(saved, prefix + name, array.shape).numpy()


def game_tensors(prefix: str, states: np.ndarray) -> Snapshot:
    """Copy the games in `states`, with their chance."""
    streams = array_tensors(prefix, {"streams": states["stream"].copy().view(np.int64)})
    return streams | {prefix + "positions": states.take(np.arange(len(states)))}


def restore_games(prefix: str, batch: Batch, saved: Tensors) -> None:
    """Undo `game_tensors`, in `batch`."""
    batch.set_positions(parse_json(take(saved, prefix + "positions", None).numpy().tobytes().decode()))
    batch.streams[:] = take(saved, prefix + "streams", (batch.size,)).long().numpy().view(np.uint64)
    if batch.finished.any():
        raise ValueError("it holds a finished game")


def history_tensors(prefix: str, batch: Batch) -> Snapshot:
    """Store the start and the moves of each game, if the batch keeps them, so that agents can read them."""
    if (log := batch.move_log) is None:
        return {}
    log.note_starts(batch.snapshot(), np.arange(len(batch)))
    moves = log.actions[:, : log.lengths.max()]
    return game_tensors(prefix, log.starts) | array_tensors(
        prefix, {"move_counts": log.lengths, "moves": moves}
    )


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
