"""The parts of a learner's state that all algorithms have, as named tensors.

Games are stored as positions and streams, which outlive any change to the engine's own state.
"""

import json

import numpy as np
import torch

from ludix.learners.base import Tensors
from ludix.learners.optimiser import MixedPrecisionAdam
from ludix_core import Batch, Game
from ludix_core.files import parse_json


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Tensors:
    """Store the moments of an Adam optimiser, and any master copies of the weights."""
    moments = optimiser.state_dict()["state"]
    masters = {f"optimiser/{index}/master": tensor.cpu() for index, tensor in _masters(optimiser).items()}
    return masters | {
        f"optimiser/{index}/{name}": tensor.cpu()
        for index in moments
        for name, tensor in moments[index].items()
    }


def restore_optimiser(optimiser: torch.optim.Optimizer, saved: Tensors) -> None:
    """Undo `optimiser_tensors`."""
    state = optimiser.state_dict()
    for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
        if f"optimiser/{index}/step" in saved:
            shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
            state["state"][index] = {
                name: _take(saved, f"optimiser/{index}/{name}", shape) for name, shape in shapes.items()
            }
    optimiser.load_state_dict(state)
    for index, master in _masters(optimiser).items():
        if f"optimiser/{index}/master" in saved:
            master.copy_(_take(saved, f"optimiser/{index}/master", master.shape))


def _masters(optimiser: torch.optim.Optimizer) -> dict[int, torch.Tensor]:
    return optimiser.masters if isinstance(optimiser, MixedPrecisionAdam) else {}


def rank_tensors(rank: int, game: Game, states: np.ndarray, arrays: dict[str, np.ndarray]) -> Tensors:
    """Store one rank's games in progress, and its other `arrays`, among which are its `actions`."""
    positions = json.dumps([game.position(state) for state in states]).encode()
    games = {
        "positions": np.frombuffer(positions, np.uint8),
        "streams": states["stream"].copy().view(np.int64),
    }
    return {f"rank{rank}/{name}": torch.tensor(array) for name, array in (games | arrays).items()}


def restore_rank(rank: int, batch: Batch, arrays: dict[str, np.ndarray], saved: Tensors) -> bool:
    """Undo `rank_tensors`, in place. Return False, and change nothing, if the saved run had fewer ranks."""
    prefix = f"rank{rank}/"
    if rank and prefix + "positions" not in saved:
        return False
    batch.set_positions(parse_json(_take(saved, prefix + "positions", None).numpy().tobytes().decode()))
    batch.streams[:] = _take(saved, prefix + "streams", (batch.size,)).long().numpy().view(np.uint64)
    for name, array in arrays.items():
        array[...] = _take(saved, prefix + name, array.shape).numpy()
    if not 0 <= arrays["actions"].min() <= arrays["actions"].max() < batch.game.action_count:
        raise ValueError("it holds an action that does not exist")
    return True


def _take(saved: Tensors, name: str, shape: tuple[int, ...] | None) -> torch.Tensor:
    if name not in saved or (shape is not None and saved[name].shape != shape):
        raise ValueError(f"its {name} is missing, or does not fit the run's settings")
    return saved[name].clone()
