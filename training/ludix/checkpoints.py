"""Checkpoints: safetensors files whose metadata says what the weights are for. Nothing is unpickled."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors

from ludix.games import find_game
from ludix.version import __version__
from ludix_core import Game
from ludix_core.checks import brief, keyed, whole_number
from ludix_core.files import PathLike, parse_json, write_atomically

if TYPE_CHECKING:
    import torch

FORMAT, VERSION = "ludix-checkpoint", 1
LATEST, BEST, HISTORY = "latest.safetensors", "best.safetensors", "checkpoints"
CUSTOM = "custom"  # the kind of any network that is not registered
LONGEST_HEADER = 2**20


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """The checked metadata of a checkpoint file. Reading it needs no torch.

    Attributes:
        path: The file.
        game: The game and the options that it was trained on.
        network: The network's `kind`, with a registered one's settings or a custom one's `class`.
        training: How it was made: `command`, `seed`, `steps`, `seconds` and more.
        ludix_version: The version of Ludix that wrote it, or None for 0.1.0.
    """

    path: Path
    game: Game
    network: dict[str, Any]
    training: dict[str, Any]
    ludix_version: str | None = None

    def require_game(self, game: Game) -> None:
        """Raise `ValueError` unless it is a checkpoint of `game`, under any options."""
        if game.name != self.game.name:
            raise ValueError(f"{self.path} is a checkpoint of {self.game.name}, not of {game.name}")

    def tensors(self) -> dict[str, "torch.Tensor"]:
        """Read all the file's tensors, by name."""
        from safetensors.torch import load

        try:
            return load(self.path.read_bytes())
        except (safetensors.SafetensorError, KeyError) as error:
            raise ValueError(f"{self.path} is truncated or damaged ({error})") from None

    def build(
        self,
        game: Game | None = None,
        network: "torch.nn.Module | None" = None,
        tensors: "dict[str, torch.Tensor] | None" = None,
    ) -> "torch.nn.Module":
        """Return the network with its weights.

        Args:
            game: The game that it is to play. By default it is the one that it was trained on.
            network: The module to load the weights into, which a custom network needs.
            tensors: The result of `tensors`, if the file has been read already.
        """
        from ludix.networks.registry import network_of_kind

        game = game or self.game
        self.require_game(game)
        if network is None and self.network["kind"] == CUSTOM:
            raise ValueError(
                f"{self.path} holds weights for a user's network, {brief(self.network.get('class'))}: "
                "from Python, pass one as `network`"
            )
        try:
            if network is None:
                settings = dict(self.network)
                network = network_of_kind(game, settings.pop("kind"), settings)
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None
        weights = {name: tensor for name, tensor in (tensors or self.tensors()).items() if "/" not in name}
        wanted = network.state_dict()
        for name in sorted(weights.keys() | wanted.keys()):
            found, needed = (
                (tuple(t[name].shape), t[name].is_floating_point()) if name in t else None
                for t in (weights, wanted)
            )
            if found != needed:
                raise ValueError(
                    f"{self.path} does not fit the network under these options, at {brief(name)}"
                )
            if not weights[name].to(wanted[name].dtype).isfinite().all():
                raise ValueError(f"{self.path} has weights that are not finite, in {brief(name)}")
        network.load_state_dict(weights)
        return network


def read_checkpoint(path: PathLike) -> Checkpoint:
    """Read the metadata of the checkpoint at `path`. A run's folder stands for its latest one."""
    path = Path(path)
    if path.is_dir():
        if not (path / LATEST).is_file():
            raise ValueError(f"{path} is not a run's folder: it has no {LATEST}")
        path /= LATEST
    metadata = _read_metadata(path)
    if metadata.get("format") != FORMAT:
        raise ValueError(f"{path} is a safetensors file, but not a Ludix checkpoint")
    try:
        version = whole_number("the format version", parse_json(metadata.get("version", "null")), 1)
        if version > VERSION:
            raise ValueError(
                f"format version {brief(version)} is newer than this Ludix reads ({VERSION}): upgrade it"
            )
        game_type = find_game(metadata.get("game"))
        options, network, training = (
            parse_json(metadata.get(key, "null")) for key in ("options", "network", "training")
        )
        game = game_type(**keyed("options", options, (), game_type.options_type.names()))
        if not isinstance(training, dict):
            raise ValueError(f"training must be a mapping, not {brief(training)}")
        whole_number("steps", training.get("steps"), 0, 10**18)
        if not isinstance(network, dict) or "kind" not in network:
            raise ValueError(f"network must be a mapping with the key 'kind', not {brief(network)}")
        return Checkpoint(path, game, network, training, metadata.get("ludix_version"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_metadata(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise ValueError(f"there is no checkpoint at {path}")
    try:
        with path.open("rb") as file:
            start = file.read(9)
        if len(start) == 9 and start[8:] != b"{":
            raise ValueError(
                f"{path} is not a safetensors file; Ludix never opens pickles, such as .pt files"
            )
        if len(start) == 9 and int.from_bytes(start[:8], "little") > LONGEST_HEADER:
            raise ValueError(f"{path} has a header longer than the limit of {LONGEST_HEADER:,} bytes")
        with safetensors.safe_open(path, "numpy") as opened:
            return opened.metadata() or {}
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is truncated or damaged ({error})") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror or error}") from None


def save_checkpoint(
    path: PathLike,
    game: Game,
    network: "torch.nn.Module",
    training: dict[str, Any],
    extras: "dict[str, torch.Tensor] | None" = None,
) -> None:
    """Write a checkpoint, which is whole or absent whatever happens.

    Args:
        path: The file to write.
        game: The game and the options that the network was trained on.
        network: The module whose weights are saved.
        training: How it was made, as JSON values. It must give the number of `steps`.
        extras: More tensors to store. Their names hold a slash, which sets them apart from weights.
    """
    from safetensors.torch import save

    from ludix.networks.registry import describe_network

    described = describe_network(network) or {"kind": CUSTOM, "class": type(network).__qualname__}
    tensors = {
        name: tensor.detach().cpu().contiguous().clone()
        for name, tensor in (network.state_dict() | (extras or {})).items()
    }
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "ludix_version": __version__,
        "game": game.name,
        "options": json.dumps(game.options.as_dict()),
        "network": json.dumps(described),
        "training": json.dumps(training),
    }
    write_atomically(path, save(tensors, metadata))
