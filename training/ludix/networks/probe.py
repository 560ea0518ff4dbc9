"""A network's outputs on a few fixed positions, which tell whether another network computes the same.

Weights can fit a network that uses them otherwise, such as attention with another number of heads.
"""

import zlib
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.networks.modules import class_name, evaluation_mode, input_form
from ludix.networks.outputs import blank_memory, run_on_arrays
from ludix.networks.torch_state import torch_threads
from ludix_core import Batch, Game

_GAMES, _STEPS, _MAX_LOGITS = 4, 30, 256
_TOLERANCE = 0.01  # of the largest output, which leaves room for another device's rounding


def take_probe(network: nn.Module, game: Game) -> dict[str, Any] | None:
    """Return the probe of `network` as JSON values, or None if it gives no numbers that it can repeat."""
    try:
        batch = _positions(game)
        probe, again = _probe(network, batch), _probe(network, batch)
    except Exception:  # the weights are worth saving, whatever state the network is in
        return None
    is_finite = np.isfinite(probe["logits"] + probe["values"]).all()
    return probe if is_finite and probe == again else None


def require_outputs(network: nn.Module, game: Game) -> None:
    """Raise `ValueError` unless `network` runs on `game` as an agent's must."""
    try:
        with torch.random.fork_rng(devices=[]):
            _probe(network, _positions(game))
    except Exception as error:
        raise ValueError(
            f"{class_name(network)} could not play from a checkpoint, since its forward fails: "
            f"{error}. For another library's model, use ludix.export_onnx(path, game, model)"
        ) from error


def matches_probe(network: nn.Module, game: Game, stored: dict[str, Any]) -> bool:
    """Tell whether `network` gives the `stored` probe. If the game's rules have changed, none can tell."""
    found = _probe(network, _positions(game))
    if found["positions"] != stored["positions"]:
        return True
    tolerance = max(found["tolerance"], stored["tolerance"])
    return all(_are_close(found[name], stored[name], tolerance) for name in ("logits", "values"))


def _are_close(found: list[float], stored: list[float], tolerance: float) -> bool:
    allowed = tolerance * np.abs(stored).max() + 1e-6
    return len(found) == len(stored) and np.allclose(found, stored, rtol=0, atol=allowed)


def _positions(game: Game) -> Batch:
    batch = Batch(game, _GAMES, seed=0)
    for _ in range(_STEPS):
        batch.step(batch.random_actions())
    return batch


def _probe(network: nn.Module, batch: Batch) -> dict[str, Any]:
    device, precision = input_form(network)
    with (
        evaluation_mode(network),
        torch_threads(1),
        torch.no_grad(),
        torch.autocast(device.type, enabled=False),
    ):
        memory = blank_memory(network, len(batch))
        for _ in range(2 if memory.size else 1):  # the second time, a memory is not blank
            logits, values = run_on_arrays(
                network, batch.observations, batch.masks, batch.game.players, memory
            )
    return {
        "positions": zlib.crc32(batch.observations.tobytes() + batch.masks.tobytes()),
        "tolerance": max(_TOLERANCE, 20 * torch.finfo(precision).eps),
        "logits": logits.cpu()[torch.from_numpy(batch.masks != 0)][:_MAX_LOGITS].tolist(),
        "values": values.flatten().tolist(),
    }
