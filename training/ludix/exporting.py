"""`export_onnx`: an agent's network as a file that runs without Python."""

import warnings
from typing import Any

import torch
from torch import nn

from ludix.agents import load_agent
from ludix.agents.network import NetworkAgent
from ludix.extras import needs
from ludix.networks import BuiltInNetwork
from ludix.networks.base import ILLEGAL_LOGIT
from ludix_core import Batch
from ludix_core.files import PathLike, require_file_name, write_atomically


def export_onnx(path: PathLike, env: Any, agent: Any, *, network: Any = None) -> None:
    """Write an agent's network as ONNX. It needs the extra `onnx`.

    The inputs are flat `observations` in `float32` and boolean `masks`, for any number of games. The outputs
    are masked `logits` and `values`.

    Args:
        path: The file to write.
        env: What the agent plays: an environment, a batch, a `Game` or a game's name.
        agent: A torch network, or anything that `load_agent` takes and that plays by one, without search.
        network: For a checkpoint of a network of your own, that network, as `load_agent` takes it.
    """
    loaded = load_agent(agent, env, network=network)
    require_file_name(path, "the network", loaded.files)
    if not isinstance(loaded, NetworkAgent):
        raise ValueError(f"only a network can be exported, and the agent {loaded.name!r} is not just one")
    if isinstance(loaded.network, BuiltInNetwork) and not loaded.network.is_plain_torch:
        raise ValueError(f"{loaded.network.kind} runs compiled code outside torch, which ONNX cannot hold")
    with needs("onnx", ValueError):
        import onnxscript  # noqa: F401

    batch, games = Batch(loaded.game, 2, 0), torch.export.Dim("games")
    device = next(loaded.network.parameters()).device
    examples = (
        torch.tensor(batch.observations).float().to(device),
        torch.tensor(batch.masks).bool().to(device),
    )
    with loaded.evaluating(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the exporter's own deprecations
        try:
            program = torch.onnx.export(
                _Masked(loaded.network).eval(),
                examples,
                input_names=["observations", "masks"],
                output_names=["logits", "values"],
                dynamic_shapes=({0: games}, {0: games}),
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).partition("\n")[0]
            raise ValueError(f"torch cannot export the network of {loaded.name!r}: {cause}") from error
    assert program is not None
    write_atomically(path, program.model_proto.SerializeToString())


class _Masked(nn.Module):
    """A user's network need not apply the masks, and may give its values as a column."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits, values = self.network(observations, masks)
        return logits.masked_fill(~masks, ILLEGAL_LOGIT), values.reshape(-1)
