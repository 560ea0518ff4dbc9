"""An ONNX file as an agent. It is checked before onnxruntime sees it, and runs none of the user's code."""

import functools
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from ludix.agents.network import NetworkAgent
from ludix.agents.scripted import in_fixed_batches
from ludix.checkpoints import read_origin, require_same_game
from ludix.extras import needs
from ludix_core import Batch, Game
from ludix_core.checks import brief
from ludix_core.files import PathLike, user_path
from ludix_core.native.threads import omp_threads

MAX_BYTES, MAX_FIXED_BATCH = 2**28, 2**14
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


class OnnxFile(NamedTuple):
    """A checked file. One that Ludix did not write has no `game`, and nothing in `training`."""

    path: Path
    model: Any
    game: Game | None
    training: dict[str, Any]


def read_onnx(path: PathLike) -> OnnxFile:
    """Read the ONNX file at `path`, which must hold all its weights, and only standard operators."""
    with needs("onnx", ValueError):
        import onnx.inliner

    if not (path := user_path(path)).is_file() or path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} must be a file of at most {MAX_BYTES // 2**20} MiB")
    try:
        model = onnx.inliner.inline_local_functions(onnx.load_model_from_string(path.read_bytes()))
    except Exception as error:  # protobuf and onnx have no error class in common
        raise ValueError(f"{path} is truncated or damaged ({error})") from None
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise ValueError(f"{path} keeps its weights in another file: export it with external_data=False")
        if isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS:
            raise ValueError(f"{path} has the custom operator {brief(f'{part.domain}.{part.op_type}')}")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    try:
        return OnnxFile(path, model, *(read_origin(metadata) if "ludix_version" in metadata else (None, {})))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _parts(message: Any) -> Iterator[Any]:
    """Yield a protobuf `message` and every one inside it, such as the nodes of a loop's body."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(inner)


class OnnxNetwork(nn.Module):
    """The network in `file`, behind the interface of a torch one, for `game`."""

    is_plain_torch = False

    def __init__(self, file: OnnxFile, game: Game) -> None:
        from onnx.helper import tensor_dtype_to_np_dtype

        super().__init__()
        self.path, self.game, self.content = file.path, game, file.model.SerializeToString()
        graph = file.model.graph
        constants = {each.name for each in graph.initializer}
        inputs = {each.name: each.type.tensor_type for each in graph.input if each.name not in constants}
        outputs = [each.name for each in graph.output]
        if not {"observations"} <= inputs.keys() <= {"observations", "masks"} or "logits" not in outputs:
            raise ValueError(
                f"{self.path} must take `observations` and perhaps `masks`, and give `logits` and perhaps "
                f"`values`, but it takes {brief(list(inputs))} and gives {brief(outputs)}"
            )
        self.output_names = [name for name in ("logits", "values") if name in outputs]
        self.dtypes = {name: tensor_dtype_to_np_dtype(each.elem_type or 1) for name, each in inputs.items()}
        if not np.can_cast(game.layout.dtype, self.dtypes["observations"], "same_kind"):
            raise ValueError(
                f"{self.path} takes integers, and the observations of {game.name} hold fractions"
            )
        rows, *shape = [each.dim_value for each in inputs["observations"].shape.dim] or [0]  # 0 if it is free
        if rows > MAX_FIXED_BATCH:
            raise ValueError(f"{self.path} has a fixed batch of over {MAX_FIXED_BATCH:,} games")
        # An image whose sizes are left free is taken for the plain planes.
        images = game.images_by_shape().get(tuple(shape), game.images if len(shape) == 3 else None)
        self.batch_size, self.draw_planes = max(rows, 0), images.planes if images else None
        self.digest = hashlib.sha256(graph.SerializeToString()).hexdigest()

    @functools.cached_property
    def session(self) -> Any:
        """The runtime's session, with as many threads as torch would get."""
        with needs("onnx", ValueError):
            import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = omp_threads() or 1, 4  # errors are raised
        return onnxruntime.InferenceSession(self.content, options, providers=["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "session"}

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits, and the values, which are held between -1 and 1, or are 0 if it has none."""
        seen = self.draw_planes(observations) if self.draw_planes else observations
        logits, values = in_fixed_batches(self._run, self.batch_size, seen.numpy(), masks.numpy())
        return torch.from_numpy(logits), torch.from_numpy(values).clamp(-1, 1)

    def _run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        given, games = {"observations": observations, "masks": masks}, len(masks)
        try:
            inputs = {name: given[name].astype(dtype, copy=False) for name, dtype in self.dtypes.items()}
            found = self.session.run(self.output_names, inputs)
            logits = np.asarray(found[0], np.float32)
            values = np.asarray(found[1] if "values" in self.output_names else np.zeros(games), np.float32)
        except Exception as error:  # the runtime's errors have no class in common
            cause = " ".join(str(error).split())[:300]
            raise ValueError(
                f"{self.path} cannot run on the observations of {self.game.name}: {cause}"
            ) from None
        if logits.shape != masks.shape or values.shape not in (
            (games,),
            (games, 1),
            (games, self.game.players),
        ):
            raise ValueError(
                f"{self.path} must give logits of shape {masks.shape} and values of shape ({games},), "
                f"not {logits.shape} and {values.shape}"
            )
        return logits, values


class OnnxAgent(NetworkAgent, may_remember=False):
    """The agent in the ONNX file at `path`."""

    def __init__(self, path: PathLike, game: Game) -> None:
        file = read_onnx(path)
        require_same_game(file.path, file.game or game, game)
        super().__init__(os.fspath(path), game, network := OnnxNetwork(file, game))
        self.files, self.trained_on, self.training = (file.path,), file.game, file.training
        if "values" not in network.output_names:
            self.why_no_values = f"{self.name} has no output `values`, which a search needs"
        # A trial run, so that a wrong file is refused now, and not at its first move.
        batch = Batch(game, 3, 0)
        self.evaluate(batch.observations, batch.masks)

    def weights_hash(self) -> str:
        return str(self.network.digest)
