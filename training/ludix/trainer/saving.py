"""All that a run needs besides its weights to go on as if it had never stopped, as named tensors.

Games are stored as positions and streams, which outlive any change to the engine's own state.
"""

import json

import numpy as np
import torch

from ludix.trainer.rollout import NONE_YET, Decisions, SelfPlay
from ludix_core.files import parse_json

Tensors = dict[str, torch.Tensor]


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Tensors:
    moments = optimiser.state_dict()["state"]
    return {
        f"optimiser/{index}/{name}": tensor for index in moments for name, tensor in moments[index].items()
    }


def restore_optimiser(optimiser: torch.optim.Optimizer, saved: Tensors) -> None:
    state = optimiser.state_dict()
    for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
        if f"optimiser/{index}/step" in saved:
            shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
            state["state"][index] = {
                name: _take(saved, f"optimiser/{index}/{name}", shape) for name, shape in shapes.items()
            }
    optimiser.load_state_dict(state)


def game_tensors(self_play: SelfPlay, rank: int) -> Tensors:
    self_play.carry_over()
    batch = self_play.batch
    positions = json.dumps([batch.position(game) for game in range(batch.size)]).encode()
    waiting = self_play.waiting != NONE_YET
    arrays = {
        "positions": np.frombuffer(positions, np.uint8),
        "streams": batch.streams.copy().view(np.int64),
        "waiting": waiting,
        "lengths": self_play.lengths,
    } | {name: column[: self_play.carried] for name, column in self_play.decisions._asdict().items()}
    return {f"rank{rank}/{name}": torch.tensor(array) for name, array in arrays.items()}


def restore_games(self_play: SelfPlay, rank: int, saved: Tensors) -> None:
    """A rank that the saved run did not have keeps its new games."""
    batch, prefix = self_play.batch, f"rank{rank}/"
    if rank and prefix + "positions" not in saved:
        return
    batch.set_positions(parse_json(_take(saved, prefix + "positions", None).numpy().tobytes().decode()))
    batch.streams[:] = _take(saved, prefix + "streams", (batch.size,)).long().numpy().view(np.uint64)
    self_play.lengths[:] = _take(saved, prefix + "lengths", (batch.size,)).numpy()
    waiting = _take(saved, prefix + "waiting", self_play.waiting.shape).numpy()
    self_play.waiting[:] = np.where(waiting, np.arange(self_play.carried).reshape(waiting.shape), NONE_YET)
    for name, column in zip(Decisions._fields, self_play.decisions, strict=True):
        column[: self_play.carried] = _take(saved, prefix + name, column[: self_play.carried].shape).numpy()
    if (
        not 0
        <= self_play.decisions.actions.min()
        <= self_play.decisions.actions.max()
        < batch.game.action_count
    ):
        raise ValueError("it holds an action that does not exist")


def _take(saved: Tensors, name: str, shape: tuple[int, ...] | None) -> torch.Tensor:
    if name not in saved or (shape is not None and saved[name].shape != shape):
        raise ValueError(f"its {name} is missing, or does not fit the run's settings")
    return saved[name].clone()
