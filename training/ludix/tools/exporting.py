"""`export_onnx`: an agent's network as a file that runs without Python."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.agents import load_agent
from ludix.agents.network import NetworkAgent
from ludix.checkpoints import origin_metadata
from ludix.extras import needs
from ludix.importing import NetworkLike
from ludix.networks import logits_and_values
from ludix.networks.modules import evaluation_mode, input_form, unwrapped
from ludix.networks.outputs import memory_size, observers_values
from ludix_core import Batch, Game
from ludix_core.checks import whole_number
from ludix_core.files import PathLike, require_file_name, write_atomically

_TRACED_GAMES, _TRIED_GAMES = 2, (1, 7)


def export_onnx(
    path: PathLike, env: Any, agent: Any, *, steps: int | None = None, network: NetworkLike | None = None
) -> None:
    """Write an agent's network as ONNX. It needs the extra `onnx`.

    The inputs are flat `observations` in `float32` and boolean `masks`, for any number of games. The outputs
    are masked `logits`, and `values` if they are in the game's units. The file stores the game, its options
    and the steps of training, and is kept only if it gives what the agent gives.

    Args:
        path: The file to write.
        env: What the agent plays: an environment, a batch, a `Game` or a game's name.
        agent: A torch network, or anything that `load_agent` takes and that plays by one, without search.
        steps: The steps of training to store. By default they are the agent's own, if it knows them.
        network: For a checkpoint of a network of your own, that network, as `load_agent` takes it.
    """
    loaded = load_agent(agent, env, network=network)
    require_file_name(path, "the network", loaded.files)
    if not isinstance(loaded, NetworkAgent):
        raise ValueError(f"only a network can be exported, and the agent {loaded.name!r} is not just one")
    if memory_size(inner := unwrapped(loaded.network)):
        raise ValueError(f"{loaded.name} is recurrent, and an ONNX agent carries no memory")
    if not getattr(inner, "is_plain_torch", True):
        raise ValueError(f"{loaded.name} runs compiled code outside torch, which ONNX cannot hold")
    steps = loaded.training_steps if steps is None else whole_number("steps", steps, 0, 10**18)
    training: dict[str, Any] = {} if steps is None else {"steps": steps}
    training["started_from"] = {"steps": loaded.init_steps}
    metadata = origin_metadata(loaded.trained_on or loaded.game, training)
    with needs("onnx", ValueError):
        import onnxruntime  # noqa: F401
        import onnxscript  # noqa: F401

    with evaluation_mode(loaded.network), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the exporter's own deprecations
        write_atomically(path, _sound_export(_Exported(loaded), loaded.name, metadata))


class _Exported(nn.Module):
    """An agent's network with the inputs and the outputs that every file has."""

    def __init__(self, agent: NetworkAgent) -> None:
        super().__init__()
        self.network, self.game, self.shaping = unwrapped(agent.network), agent.game, agent.shaping
        self.potential = (agent.trained_on or agent.game).potential
        self.device, self.precision = input_form(self.network)
        self.output_names = ["logits"] if agent.why_no_values else ["logits", "values"]
        self.training = False

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, ...]:
        seen = observations.to(self.precision)
        logits, values = logits_and_values(self.network, seen, masks, self.game.players)
        values = observers_values(values)
        if self.shaping:
            values = (values + self.shaping * self.potential(observations)).clamp(-1, 1)
        return (logits, values)[: len(self.output_names)]


def _sound_export(module: _Exported, name: str, metadata: dict[str, str]) -> bytes:
    """Trace by running the module, or else by reading its Python, which can also follow `len`."""
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    causes, examples = [], _examples(module.game, _TRACED_GAMES, module.device)
    shapes = ({0: torch.export.Dim.DYNAMIC},) * 2
    for reads_python in (False, True):
        try:
            traced = torch.export.export(module, examples, dynamic_shapes=shapes, strict=reads_python)
            program = torch.onnx.export(
                traced,
                input_names=["observations", "masks"],
                output_names=module.output_names,
                dynamic_shapes=({0: "games"},) * 2,
                verbose=False,
            )
            assert program is not None
            ClearMetadataAndDocStringPass()(program.model)  # which hold lines and paths of the user's code
            program.model.metadata_props.update(metadata)
            _try_out(content := program.model_proto.SerializeToString(), module)
            return content
        except Exception as error:  # the tracers and the runtime have no error class in common
            causes.append(error)
    cause = str(causes[0].__cause__ or causes[0]).strip().partition("\n")[0]
    raise ValueError(
        f"torch cannot export the network of {name!r} for any number of games: {cause}"
    ) from causes[0]


def _try_out(content: bytes, module: _Exported) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    tolerance = max(1e-3, 20 * torch.finfo(module.precision).eps)
    for games in _TRIED_GAMES:
        observations, masks = _examples(module.game, games, module.device)
        found = session.run(None, {"observations": observations.cpu().numpy(), "masks": masks.cpu().numpy()})
        with torch.no_grad():
            expected = module(observations, masks)
        for theirs, ours in zip(found, expected, strict=True):
            if theirs.shape != ours.shape or not np.allclose(theirs, ours.cpu(), tolerance, tolerance):
                raise ValueError(f"given {games} game(s), the file's outputs are not the network's")


def _examples(game: Game, games: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    batch = Batch(game, games, games)
    for _ in range(10 * games):
        batch.step(batch.random_actions())
    return torch.tensor(batch.observations).float().to(device), torch.tensor(batch.masks).bool().to(device)
